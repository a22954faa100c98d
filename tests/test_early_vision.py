import numpy as np
import pytest
import torch
from PIL import Image, ImageColor, ImageDraw

from vizbench.models.early_vision import Glimpse, Retina
from vizbench.models.early_vision.chance import Chance
from vizbench.models.early_vision.colour import contrast
from vizbench.models.early_vision.optics import in_view
from vizbench.models.early_vision.retina import MAPS, STRIDE

NODES = [(20, 20), (100, 24), (64, 64), (24, 104), (104, 100), (64, 12), (12, 64), (116, 64)]


def drawn(paper="white", ink="black", highlight="red", extra=lambda pen: None, size=(128, 128)):
    """Nodes 2 and 3 are highlighted. Node 2 is linked to 0, and by an arc to 4."""
    image = Image.new("RGB", size, paper)
    pen = ImageDraw.Draw(image)
    pen.line([NODES[2], NODES[0]], ink)
    along = np.linspace(0, 1, 20)[:, None]
    arc = NODES[2] + along * (40, 36) + along * (1 - along) * (-12, 13)
    pen.line(arc.round().ravel().tolist(), ink)
    for node, place in enumerate(NODES):
        pen.circle(place, 4, highlight if node in (2, 3) else ink)
    extra(pen)
    return torch.from_numpy(np.array(image)).permute(2, 0, 1)[None] / 255 - 1


def maps_of(image):
    torch.manual_seed(0)
    return dict(
        zip(MAPS, Retina(framed=True)(image)[0].float().split(list(MAPS.values())), strict=True)
    )


def at(maps, node):
    x, y = (round(value / STRIDE) for value in NODES[node])
    return maps[..., y - 1 : y + 1, x - 1 : x + 1].amax((-2, -1))


@pytest.mark.parametrize(
    ("colour", "lab"),
    [("red", (53.2, 80.1, 67.2)), ("#008000", (46.2, -51.7, 49.9)), ("#777777", (50.0, 0, 0))],
)
def test_contrast_is_cielab_against_the_paper(colour, lab):
    image = torch.ones(1, 3, 4, 4)
    image[0, :, 0, 0] = torch.tensor(ImageColor.getrgb(colour)) / 255
    seen = 100 * contrast(image, torch.zeros(1, 3, 2))[0, :, 0, 0]
    assert seen.tolist() == pytest.approx([100 - lab[0], *lab[1:]], abs=2.5)


@pytest.mark.parametrize(
    "look",
    [
        {},
        {"highlight": "blue"},
        {"highlight": "#808080"},
        {"paper": "#181818", "ink": "white"},
        {"paper": "#fdf3dc", "ink": "#999999"},
    ],
)
def test_the_eyes_go_to_the_highlights_and_follow_their_lines(look):
    maps = maps_of(drawn(**look))
    assert at(maps["nearness"], 2).max() > 170 and at(maps["nearness"], 3).max() > 170
    first = 2 * int(at(maps["nearness"], 2).argmax())
    straight, curved = maps["traces"][first : first + 2]
    assert at(straight, 0) > 50 and at(curved, 4) > 50
    assert at(straight, 4) < 30 and max(at(curved, node) for node in (1, 3, 5, 6, 7)) < 10


@pytest.mark.parametrize(
    ("box", "fill"), [((70, 30, 90, 50), "#fdfdfd"), ((36, 80, 44, 88), "#828282")]
)
def test_one_percent_of_contrast_is_not_seen_on_the_paper_or_on_a_mark(box, fill):
    def block(pen):
        pen.rectangle((30, 74, 50, 94), "#808080")

    plain = maps_of(drawn(extra=block))
    marked = maps_of(drawn(extra=lambda pen: (block(pen), pen.rectangle(box, fill))))
    for name in ("ink", "colour", "traces"):
        assert torch.equal(plain[name], marked[name])


def test_a_look_repeats_in_use_whatever_the_batch_and_is_new_in_training():
    images = torch.cat([drawn(), drawn(highlight="blue")])
    look = torch.nn.Sequential(Retina(), Glimpse(framed=False)).eval()
    assert (look(images)[1] - look(images[1:])[0]).abs().mean() < 1e-3
    assert (look.train()(images) - look(images)).abs().mean() > 0.03


def test_no_ruler_tells_a_length_to_one_percent():
    torch.manual_seed(0)
    bar = torch.zeros(1, 1, 64, 128)
    bar[..., 24:40, 24:104] = -1
    ink = Glimpse(framed=False)(Retina()(bar.expand(40, -1, -1, -1)))[:, 0, 7:9].mean(1)
    lengths = (ink / ink[:, 12:20].mean(1, keepdim=True)).sum(1)
    assert 0.025 < lengths.std() / lengths.mean() < 0.1


def test_the_retina_tells_neither_where_an_edge_falls_among_its_cells_nor_its_smoothing():
    torch.manual_seed(0)
    bar = torch.zeros(100, 1, 32, 128)
    bar[..., 8:24, 20:100], bar[..., 8:24, 100] = -1, -0.4
    seen = in_view(bar, STRIDE, False, Chance(0, 16)(torch.zeros(100, dtype=torch.long)))[:, 0, 16]
    assert set(seen.round(decimals=4).unique().tolist()) == {-1, 0}
    ends = (seen.abs() * torch.arange(128)).amax(1).long()
    assert (ends % STRIDE).bincount(minlength=STRIDE).min() > 12


def test_shrinking_loses_no_thin_line():
    torch.manual_seed(0)
    stripes = torch.zeros(20, 1, 32, 128)
    stripes[..., 8:120:4] = -1
    seen = in_view(stripes, STRIDE, False, Chance(0, 16)(torch.zeros(20, dtype=torch.long)))
    assert (seen[:, 0, 16].sum(1) == -28).all()


@pytest.mark.parametrize("size", [(32, 32), (130, 45), (700, 400)])
def test_any_size_and_a_blank_picture_give_finite_features(size):
    images = torch.cat([drawn(size=size), torch.zeros(1, 3, *size[::-1])])
    features = Glimpse(framed=False)(Retina()(images))
    assert features.isfinite().all()
    assert features.shape[3] / features.shape[2] == pytest.approx(size[0] / size[1], rel=0.1)
