import numpy as np
import pytest

from vizbench.core.errors import VizbenchError
from vizbench.observers.vision import COLOUR_MIXES, VISIONS, as_seen


def seen(colour, vision):
    return as_seen(np.array([[colour]], np.uint8), vision)[0, 0].astype(int)


@pytest.mark.parametrize("vision", VISIONS)
@pytest.mark.parametrize("shape", [(5, 30), (30, 17, 3), (1, 1, 3)])
def test_the_shape_is_kept_and_the_original_untouched(vision, shape):
    pixels = np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8)
    before = pixels.copy()
    result = as_seen(pixels, vision)
    assert (result.shape, result.dtype) == (shape, np.uint8)
    assert (pixels == before).all()


@pytest.mark.parametrize("vision", COLOUR_MIXES)
def test_every_grey_stays_as_it_is(vision):
    greys = np.arange(256, dtype=np.uint8).repeat(3).reshape(16, 16, 3)
    assert (as_seen(greys, vision) == greys).all()


def test_greyscale_gives_the_primaries_their_known_luminance():
    primaries = (255 * np.eye(3)).tolist()
    assert [seen(c, "greyscale").tolist() for c in primaries] == [[127] * 3, [220] * 3, [76] * 3]


@pytest.mark.parametrize(
    ("vision", "confused"),
    [
        ("deuteranopia", ((214, 96, 77), (110, 155, 70))),
        ("protanopia", ((214, 96, 77), (60, 130, 75))),
        ("tritanopia", ((90, 150, 230), (40, 165, 160))),
    ],
)
def test_each_deficiency_confuses_its_own_colours(vision, confused):
    def gap(eyes):
        return np.abs(seen(confused[0], eyes) - seen(confused[1], eyes)).max()

    other = "deuteranopia" if vision == "tritanopia" else "tritanopia"
    assert gap(vision) < 25 and gap(other) > 60


def test_from_afar_fine_stripes_melt_into_their_mean_light_and_large_shapes_stay():
    picture = np.zeros((64, 128), np.uint8)
    picture[:, :64:2] = 255
    result = as_seen(picture, "far").astype(int)
    assert np.abs(result[:, 8:56] - 188).max() <= 1  # half the light of white
    assert not result[:, 72:].any()


def test_an_unknown_vision_is_refused_with_a_suggestion():
    with pytest.raises(VizbenchError, match="greyscale"):
        as_seen(np.zeros((4, 4), np.uint8), "grayscale")
