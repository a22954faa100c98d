"""Charts are taken as their libraries draw them."""

import io
import json
import shutil
from pathlib import Path

import altair as alt
import datasets
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
import seaborn as sns
from PIL import Image

import vizbench
from vizbench import VizbenchError
from vizbench.core import library_shortcuts, vega_guides
from vizbench.core.canvas import Canvas
from vizbench.core.pictures import as_pixels, picture_of
from vizbench.core.svg import NAMESPACE
from vizbench.store import png
from vizbench.store.dataset import Dataset

task = vizbench.Task(
    question="Is the first value high?",
    labels=[0, 1],
    sample=lambda rng: {"values": rng.random(3)},
    answer=lambda one: int(one["values"][0] > 0.5),
    pixels=64,
)
CREAM = (255, 238, 204)


@pytest.fixture(autouse=True)
def brief_audits(monkeypatch):
    monkeypatch.setattr("vizbench.generation.audit.TREES", 1)


def table(seed, rows=12):
    rng = np.random.default_rng(seed)
    columns = {
        "x": rng.random(rows),
        "y": rng.random(rows) * 9.9,
        "g": np.resize(list("abc"), rows),
    }
    return pd.DataFrame(columns | {"day": pd.date_range("2020-01-01", periods=rows)})


def saved(image, kind):
    image.save(file := io.BytesIO(), kind)
    return file.getvalue()


def opened(file):
    return np.asarray(Image.open(file).convert("RGB"))


def box_of_ink(pixels):
    rows, columns = np.nonzero(np.atleast_3d(pixels).max(axis=2) < 128)
    return np.ptp(columns) + 1, np.ptp(rows) + 1


def block(one, width=128, height=32):
    """Black, but for a cream margin of an eighth of the height and a dot that tells the value."""
    image = Image.new("RGB", (width, height), CREAM)
    image.paste("black", (height // 8, height // 8, width - height // 8, height - height // 8))
    image.paste(
        tuple(np.int32(one["values"] * 120)),
        (width // 2, height // 2, width // 2 + 4, height // 2 + 4),
    )
    return image


def first_picture(data, config):
    return png.decode(data.pngs(config, "train", 1)[0])


def wide_blocks():
    image = block({"values": np.zeros(3)})
    figure = plt.Figure(figsize=(1.28, 0.32), facecolor="#fec", dpi=300)
    axes = figure.add_axes((4 / 128, 1 / 8, 120 / 128, 3 / 4), xticks=[], yticks=[], frameon=False)
    axes.add_patch(plt.Rectangle((0, 0), 1, 1, facecolor="black"))
    shapes = '<rect width="32" height="8" fill="#fec"/><rect x="1" y="1" width="30" height="6"/>'
    return {
        "image": image,
        "PNG bytes": saved(image, "PNG"),
        "JPEG in a buffer": io.BytesIO(saved(image, "JPEG")),
        "SVG": f'<svg xmlns="{NAMESPACE}" width="96pt" viewBox="0 0 32 8">{shapes}</svg>',
        "SVG from a browser": f'<svg height="32" viewBox="0,0,32,8">{shapes}</svg>'.encode(),
        "figure": figure,
        "axes": axes,
        "array of axes": np.array([axes], object),
        "Vega-Lite": {
            "data": {"values": [{}]},
            "mark": {"type": "rect", "color": "black"},
            "view": {"stroke": None},
        } | {"width": 120, "height": 24, "padding": 4, "background": "#fec"},
    }  # fmt: skip


@pytest.mark.parametrize("kind", wide_blocks())
def test_a_wide_picture_keeps_its_shape_on_its_own_background(kind):
    pixels = as_pixels(wide_blocks()[kind], 64)
    assert pixels.shape == (64, 64, 3) and box_of_ink(pixels) == (60, 12)
    assert np.abs(pixels[:20] - np.array(CREAM)).max() < (12 if "JPEG" in kind else 1)


@pytest.mark.parametrize(
    "font", ["", 'font-family="No Such"', "style=\"font: 12px 'No Such'; fill: black\""]
)
def test_text_in_a_font_that_is_not_installed_still_shows(font):
    assert (
        as_pixels(f'<svg width="40" height="40"><text y="20" {font}>Hi</text></svg>', 40).min() < 99
    )


@pytest.mark.parametrize(
    ("drawn", "message"),
    [
        ("<svg><rect/></svg>", "has no size"),
        ("<html><svg/></html>", "<svg> element alone"),
        ('<svg width="9" height="9"><rect></svg>', "SVG cannot be drawn"),
        (b"GIF89a", "not a whole PNG"),
        ({"mark": "nonsense"}, "Vega cannot draw"),
        ("chart.png", "returned str"),
    ],
)
def test_a_broken_picture_is_one_line(drawn, message):
    with pytest.raises(VizbenchError, match=message) as failure:
        as_pixels(drawn, 32)
    assert "\n" not in str(failure.value)


ALTAIR_CHARTS = {
    "points": lambda c: c.mark_point(size=200).encode(x="x", y="y", color="g"),
    "titled": lambda c: c.mark_circle(size=200).encode(x="x", y="y").properties(title="T"),
    "bars": lambda c: c.mark_bar().encode(x="g", y="mean(y)").properties(title="T"),
    "bins": lambda c: c.mark_bar().encode(alt.X("y", bin=True), y="count()"),
    "lines": lambda c: c.mark_line().encode(
        x="day", y="y", color=alt.Color("g").legend(orient="top")
    ),
    "layers": lambda c: (
        c.mark_point().encode(x="x", y="y")
        + alt.Chart(pd.DataFrame({"y": [4.5], "n": [1]})).mark_rule().encode(y="y", size="n")
    ),
    "heat": lambda c: c.mark_rect().encode(x="g", color="max(y)"),
    "facets": lambda c: c.mark_tick().encode(x="x", row="g"),
}


@pytest.mark.parametrize("name", ALTAIR_CHARTS)
def test_an_altair_chart_is_as_altair_saves_it(name):
    for seed in range(2):
        chart = ALTAIR_CHARTS[name](alt.Chart(table(seed), width=90, height=60))
        chart.save(file := io.BytesIO(), format="png")
        assert np.abs(picture_of(chart).drawn(1) - opened(file).astype(int)).max() <= 1


def test_a_chart_takes_its_rows_from_pandas_polars_or_numpy():
    rows = table(0)[["x", "y"]]
    chart = alt.Chart(rows).mark_point().encode(x="x", y="y")
    spec = {key: value for key, value in chart.to_dict().items() if key != "datasets"}
    spec["data"] = {"values": [{"x": np.array(x), "y": y} for x, y in rows.to_numpy()]}
    for same in (chart.properties(data=pl.from_pandas(rows)), spec):
        assert np.array_equal(as_pixels(same, 200), as_pixels(chart, 200))


def test_charts_with_equal_scales_share_their_guides():
    vega_guides._around_marks.clear()
    fixed = alt.Y("y").scale(domain=[0, 99])
    drawn = {
        picture_of(alt.Chart(table(seed)).mark_bar().encode(x="g", y=fixed)).text
        for seed in range(3)
    }
    assert len(drawn) == 3 and len(vega_guides._around_marks) == 1


def styled_ticks(data):
    figure, axes = plt.subplots(figsize=(2, 2), layout="constrained")
    axes.bar(["one", "twofold", "Ångström"], data.y[:3])
    axes.minorticks_on()
    axes.tick_params(direction="in", labelrotation=30)
    axes.get_xticklabels()[1].set(color="red", size=6, family="monospace")
    axes.yaxis.get_major_ticks()[2].gridline.set(visible=True, linestyle=":")
    return figure


def log_and_polar(data):
    figure = plt.figure(figsize=(3, 2))
    figure.add_subplot(121, yscale="log", ylabel="two\nlines").plot(data.day, data.y)
    figure.add_subplot(122, polar=True, title="$x^2$").scatter(data.x, data.y)
    return figure


def first_tick_boxed(data):
    figure, axes = plt.subplots(figsize=(2, 2))
    axes.xaxis.majorTicks[0].label1.set_bbox({"facecolor": "yellow"})
    axes.plot(data.x, data.y)
    return figure


def seaborn_grid(data):
    return sns.relplot(data, x="x", y="y", hue="g", height=2)


@pytest.fixture
def shortcuts(monkeypatch):
    monkeypatch.setattr(library_shortcuts, "allowed", True)
    with library_shortcuts.undoing:
        yield library_shortcuts.take


@pytest.mark.parametrize("draw", [styled_ticks, log_and_polar, first_tick_boxed, seaborn_grid])
def test_a_figure_is_as_matplotlib_saves_it_even_with_the_workers_shortcuts(draw, shortcuts):
    files = [io.BytesIO(), io.BytesIO()]
    for seed, file in enumerate(files):
        draw(table(seed)).figure.savefig(file, dpi=100 + 1e-6 / 2)
    shortcuts()
    for seed, file in enumerate(files):
        assert np.array_equal(picture_of(draw(table(seed))).drawn(1), opened(file))
    plt.close("all")


def test_altairs_shortcut_leaves_the_chart_as_it_is(shortcuts):
    before = ALTAIR_CHARTS["lines"](alt.Chart(table(0))).to_dict()
    shortcuts()
    assert ALTAIR_CHARTS["lines"](alt.Chart(table(0))).to_dict() == before


@pytest.mark.skipif(not shutil.which("chromium"), reason="no Chromium on PATH")
def test_a_plotly_figure_is_drawn_in_its_own_template(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import plotly.graph_objects as go, plotly.io as io\n"
        "io.templates.default = 'plotly_dark'\n"
        "def draw(one): return go.Figure(go.Bar(y=one['values']), {'width': 400, 'height': 300})"
    )
    sheet = np.asarray(vizbench.show(task, f"{tmp_path}/mine.py:draw", count=1))
    picture = sheet[30:94, 12:76]
    assert (picture[:8] == 17).all() and picture[..., 2].max() > 200


def test_a_square_figure_fills_the_picture_as_stored_datasets_have_it(tmp_path):
    def line(one):
        figure = plt.Figure(figsize=(3.3, 3.3), dpi=72)
        figure.add_artist(plt.Line2D([0, 0.5, 1], one["values"]))
        return figure

    data = vizbench.generate(task, [line, lambda one: block(one, 64, 64)], size=20, out=tmp_path)
    line(next(data.instances())).savefig(file := io.BytesIO(), dpi=(64 + 1e-6) / 3.3)
    assert np.array_equal(first_picture(data, "line"), opened(file))
    assert box_of_ink(first_picture(data, "lambda")) == (48, 48)


def test_techniques_share_one_scale_and_later_ones_adopt_it(tmp_path):
    def small(one):
        return block(one, 64, 16)

    data = vizbench.generate(task, [block, small], size=20, out=tmp_path / "data")
    assert [box_of_ink(first_picture(data, c)) for c in ("block", "small")] == [(60, 12), (30, 6)]
    added = vizbench.generate(task, {"later": small}, size=20, out=data.path)
    assert added.digests["later"] == data.digests["small"]
    sheet = np.asarray(vizbench.show(task, [block, small], count=1))
    assert np.array_equal(sheet[130:194, 12:76], first_picture(data, "small"))
    with pytest.raises(VizbenchError, match="huge does not fit"):
        huge = {"small": "small", "huge": lambda one: block(one, 512)}
        vizbench.compare(data.path, huge, out=tmp_path / "out")


def test_a_late_large_picture_shrinks_all_alike(tmp_path):
    last = list(vizbench.generate(task, block, size=60, out=tmp_path / "a").instances())[-1]

    def growing(one):
        return block(one, 256 if one["values"][0] == last["values"][0] else 128)

    data = vizbench.generate(task, [growing, block], size=60, out=tmp_path / "b")
    assert {box_of_ink(first_picture(data, c)) for c in ("growing", "block")} == {(30, 6)}
    assert vizbench.generate(task, [growing, block], size=60, out=data.path).digests == data.digests


def test_text_and_marks_that_become_too_small_are_said(tmp_path, capsys):
    def fine(one):
        return (
            f'<svg width="256" height="200"><path d="M0 {one["values"][0] * 199}L256 9" '
            'stroke="black"/><text y="50" font-size="10">Label</text></svg>'
        )

    (remark,) = vizbench.generate(task, [fine, block], size=20, out=tmp_path).manifest.audit.remarks
    assert (
        "fine is scaled to 25%" in remark and "text 2.5 pixels high and its finer marks" in remark
    )
    assert "pixels=256x200" in remark and remark in capsys.readouterr().err


def test_a_wide_task_with_svg_and_jpeg_files(tmp_path):
    data = vizbench.generate("adjacent:pixels=256x64", "matrix", size=20, out=tmp_path / "data")
    assert first_picture(data, "matrix").shape == data.manifest.task.shape == (64, 256)
    (tmp_path / "made").mkdir()
    lines = vizbench.export(data, out=tmp_path / "export").read_text().splitlines()
    for number, line in enumerate(map(json.loads, lines)):
        assert (line["size"], line["canvas"]) == (64, [256, 64])
        image = block({"values": np.full(3, number / len(lines))})
        image.save(tmp_path / "made" / f"{line['id']}.JPG")
    first = tmp_path / "made" / data.rows("train")["id"][0]
    first.with_suffix(".JPG").unlink()
    first.with_suffix(".svg").write_text(wide_blocks()["SVG"], encoding="utf-8-sig")
    both = vizbench.generate(
        "adjacent:pixels=256x64", f"images:{first.parent}", size=20, out=data.path
    )
    assert {box_of_ink(png.decode(p)) for p in both.pngs("made", "train")} == {(120, 24)}


@pytest.mark.parametrize("pixels", ["8", "64x", "64x9999", "64x64x64", "6.4e1"])
def test_pixels_outside_the_limits_are_refused(pixels):
    with pytest.raises(VizbenchError, match="WIDTHxHEIGHT"):
        Canvas.of(pixels)


def test_a_stored_dataset_of_format_2_opens_whole():
    data = Dataset.open(Path(__file__).parent / "stored" / "dataset-2")
    assert vizbench.verify(data).digests == data.digests and data.manifest.practice == 2
    assert first_picture(data, "wide").shape == (48, 128)
    counts = [len(graph.edges) for graph in data.instances("test")]
    assert data.measures("wide", "test")["edges drawn"].tolist() == counts


def test_measures_are_stored_beside_the_pictures_and_follow_an_edit(tmp_path):
    def measured(factor):
        return {
            "block": lambda one: (block(one), {"sum": factor * one["values"].sum(), "gap": np.nan})
        }

    plain = vizbench.generate(task, block, size=20, out=tmp_path / "data")
    assert plain.measures("block", "test") == {}
    for factor in (1, 2):
        data = vizbench.generate(task, measured(factor), size=20, out=plain.path)
        sums = [factor * one["values"].sum() for one in data.instances("test")]
        assert (
            data.measures("block", "test")["sum"].tolist() == sums and data.digests == plain.digests
        )
        loaded = datasets.load_dataset(str(data.path), "block", cache_dir=tmp_path / "cache")
        assert list(loaded["test"]["sum"]) == sums


@pytest.mark.parametrize(
    ("measures", "message"),
    [
        (lambda one: {"label": 1}, "such a column already"),
        (lambda one: {"kind": "text"}, "dict of numbers"),
        (lambda one: {"rare": 1} if one["values"][0] > 0.5 else {}, "only some pictures"),
    ],
)
def test_measures_that_cannot_be_stored_are_refused(tmp_path, measures, message):
    with pytest.raises(VizbenchError, match=message):
        vizbench.generate(task, lambda one: (block(one), measures(one)), size=20, out=tmp_path)
