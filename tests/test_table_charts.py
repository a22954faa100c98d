"""The charts of tables, read back from their pixels."""

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage

import vizbench
from vizbench.core import registry
from vizbench.core.streams import stream
from vizbench.techniques.raster import Raster

RED, BLUE, MARKED, UNMARKED = (255, 0, 0), (0, 0, 255), (0x1F, 0x78, 0xB4), (0xDD,) * 3
TABLE = pd.DataFrame(
    {"value": [20, 50, 90, 35], "other": [5, 30, 60, 95], "category": list("aabb")}
)
BARE = {"axes": "none", "legend": False, "palette": "ff0000-0000ff"}


def drawn(name, table=TABLE, canvas=(300, 200), **options):
    given = [stream(0)] if name in ("pie", "donut") else []
    return registry.find("technique", name).value(table, canvas, *given, **options)


def where(picture, *colours):
    return np.any([(picture == colour).all(axis=2) for colour in colours], axis=0)


def blobs(mask):
    """The x, y and area of each separate mark, from left to right."""
    labels, count = ndimage.label(mask)
    centres = np.array(ndimage.center_of_mass(mask, labels, range(1, count + 1)))
    found = np.column_stack([centres[:, ::-1], np.bincount(labels.ravel())[1:]])
    return found[found[:, 0].argsort()].T


def test_a_polygon_covers_its_area_and_a_line_its_length_times_its_width():
    for seed in range(10):
        corners = np.random.default_rng(seed).uniform(5, 55, (3, 2))
        filled, stroked = Raster(60, 60), Raster(60, 60)
        filled.polygons([corners], 0)
        stroked.lines([corners[:2]], 0, 2)
        ink = [(1 - raster.pixels / 255).sum() / 3 for raster in (filled, stroked)]
        area = abs(np.linalg.det(corners[1:] - corners[0])) / 2
        assert ink[0] == pytest.approx(area, abs=0.5)
        assert ink[1] == pytest.approx(2 * np.hypot(*corners[1] - corners[0]) + np.pi, rel=0.05)


def test_points_lie_where_their_values_say_and_fill_a_wide_picture():
    picture = drawn("points", canvas=(600, 150), opacity=1, radius=4, **BARE)
    x, y, _ = blobs(where(picture, RED, BLUE))
    assert picture.shape == (150, 600, 3) and np.ptp(x) > 520
    assert np.corrcoef(x, TABLE["other"])[0, 1] > 0.9999 < np.corrcoef(-y, TABLE["value"])[0, 1]
    assert blobs(where(picture, RED))[0].tolist() == x[:2].tolist()


def test_a_points_area_follows_its_value():
    table = TABLE.assign(other=[20, 40, 60, 80])
    picture = drawn("points", table, size="value", other_range="0,100", radius=20, **BARE)
    *_, areas = blobs(picture[..., 1] < 147)
    assert areas / areas[2] == pytest.approx(TABLE["value"] / 90, abs=0.02)


def test_facets_part_the_categories():
    table = TABLE.assign(value=[40, 60, 40, 60])
    picture = drawn("points", table, row="category", color="category", opacity=1, **BARE)
    assert blobs(where(picture, RED))[1].max() < 100 < blobs(where(picture, BLUE))[1].min()


def test_ticks_stand_at_their_values():
    table = pd.DataFrame({"value": [40.0, 80.0], "other": [1.5, 2.5]})
    picture = drawn(
        "points", table, value_range="0,100", other_range="1,3", palette="red", opacity=1
    )
    grid_rows = np.flatnonzero((picture[..., 1] == 228).sum(axis=1) > 200)  # 100, 80, 60, 40, 20
    assert blobs(where(picture, RED))[1] == pytest.approx(grid_rows[[3, 1]], abs=1)


@pytest.mark.parametrize("horizontal", [False, True])
def test_bars_are_as_long_as_their_values(horizontal):
    mask = where(drawn("bars", horizontal=horizontal, **BARE), RED, BLUE)
    *_, areas = blobs(mask.T if horizontal else mask)
    assert areas / areas.max() == pytest.approx(TABLE["value"] / 90, abs=0.03)


@pytest.mark.parametrize("name", ["bars", "areas"])
def test_stacked_series_share_the_ink_as_they_share_the_sum(name):
    table = pd.DataFrame({"value": [10, 30, 10], "other": [60, 40, 60]})
    picture = drawn(name, table, stacked=True, series="columns", **BARE)
    red, blue = where(picture, RED), where(picture, BLUE)
    assert red.sum() / (red | blue).sum() == pytest.approx(
        5 / 21 if name == "bars" else 2 / 7, abs=0.01
    )
    assert np.nonzero(red)[0].mean() > np.nonzero(blue)[0].mean()


@pytest.mark.parametrize("form", [{}, {"hole": 0.5}, {"form": "arc"}, {"form": "area"}])
def test_the_marked_part_has_its_share_of_a_pies_ink(form):
    table = pd.DataFrame({"value": [70, 30], "mark": ["", "A"]})
    picture = drawn("pie", table, 358, radius=150, rotation="random", **form)
    assert where(picture, MARKED).sum() / where(picture, MARKED, UNMARKED).sum() == pytest.approx(
        0.3, abs=0.01
    )
    assert np.ptp(np.nonzero(where(picture, MARKED, UNMARKED))[0]) == pytest.approx(299, abs=2)


def test_the_angle_form_is_two_radii():
    table = pd.DataFrame({"value": [25, 75], "mark": ["A", ""]})
    y, x = np.nonzero(np.ptp(drawn("pie", table, 200, form="angle"), axis=2) > 20)
    assert (((abs(x - 100) < 2) & (y < 102)) | ((abs(y - 100) < 2) & (x > 98))).all()


def test_parallel_lines_meet_in_the_middle_when_columns_are_opposed():
    table = pd.DataFrame({"a": np.arange(11), "b": 10 - np.arange(11)})
    ink = drawn("parallel", table, axes="none").min(axis=2) < 250
    assert ink.sum(axis=0)[20:-20].min() <= 3 and ink[:, 30].sum() > 11


def test_a_radars_corners_lie_as_far_out_as_their_values():
    table = pd.DataFrame({"value": [100, 50, 25, 75]})
    y, x = np.nonzero(drawn("radar", table, 200, **BARE)[..., 1] < 200)
    reach = np.array([100 - y.min(), x.max() - 100, y.max() - 100, 100 - x.min()])
    assert reach / reach[0] == pytest.approx(table["value"] / 100, abs=0.03)


@pytest.mark.parametrize("name", ["points", "bars", "lines", "areas", "parallel", "radar", "donut"])
def test_gaps_dates_odd_names_and_tiny_pictures_are_drawn(name):
    table = pd.DataFrame(
        {
            "day": pd.to_datetime(["2024-01-01", "2024-03-01", "2024-03-01", None]),
            "<km> & 時": [1e9, 3e9, np.nan, 2e9],
            "same": [7, 7, 7, 7],
            "who": ["a\nb", None, "Zürich" * 30, "x"],
        }
    )
    assert np.ptp(drawn(name, table)) > 100 < np.ptp(drawn(name, TABLE, 64))


@pytest.mark.parametrize(
    ("task", "spec", "message"),
    [
        ("read-value", "points:x=valeu", "Did you mean value"),
        ("read-value", "points:colour=value", "Did you mean color"),
        ("read-value", "points:palette=ff0000", "palette has 1 colours"),
        ("read-value", "points:value_range=9,1", "lower first"),
        ("read-value:rows=20,categories=20", "points:shape=category", "only 10 shapes"),
        ("find-maximum", "pie:form=angle", "one marked part"),
        ("ratio", "pie:hole=0.5", "pies of a table"),
        ("outliers", "pie", "tables and the charts of `ratio`"),
    ],
)
def test_a_chart_that_cannot_be_drawn_says_why(task, spec, message):
    with pytest.raises(vizbench.VizbenchError, match=message):
        vizbench.show(task, spec, count=2)
