"""Sweeps, maps over measures, and whether pages and papers can be read."""

import re
import shutil
import subprocess

import numpy as np
import pytest

import vizbench
from vizbench import VizbenchError
from vizbench.reporting.latex import latex_table

TASK = vizbench.Task(
    question="How long is the bar?",
    labels=range(5, 15),
    sample=lambda rng, label: {"value": label, "salt": rng.random()},
    answer=lambda bar: bar["value"],
    pixels=64,
)


def bar(instance, size, rng, width=1, shade=0.0):
    """Read best at a width of 2 or 3, whatever the shade."""
    picture, slip = np.ones((size, size)), rng.integers(0, 3) * (width not in (2, 3))
    picture[: 3 * (instance["value"] + slip), 8 : 8 + width] = shade
    picture[:, -6:] = rng.uniform(0.6, 1, (size, 6))
    return picture, {"slip": float(slip)}


def plain(instance, size, rng):
    return bar(instance, size, rng)[0]


@vizbench.observer(practice=30, items=200)
def ruler(trials):
    return [(picture[:, 8, 0] < 128).sum() // 3 for picture in trials.pictures]


@vizbench.observer(practice=30, items=200)
def long_ruler(trials):
    return [answer + 1 for answer in ruler(trials)]


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    return vizbench.compare(
        TASK,
        [bar, plain],
        sweep=["width=4,1,2,3", "shade=0.0,0.2"],
        models=[ruler, long_ruler],
        workers=1,
        out=tmp_path_factory.mktemp("sweep"),
    )


def test_a_sweep_varies_the_techniques_that_have_the_option_and_names_the_best_range(sweep):
    assert len(sweep.ranking) == 4 * 2 + 1 and "plain" in sweep.manifest.techniques
    assert "For bar, the best settings have width 2 to 3 and shade 0.0 to 0.2." in repr(sweep)
    assert vizbench.report(sweep).conclusion.sweep == sweep.conclusion.sweep
    assert ">width<" in (sweep.path / "paper" / "sweep-width.svg").read_text()


def test_a_sweep_of_built_in_techniques_from_the_command(cli, tmp_path):
    (tmp_path / "eye.py").write_text("def observer(trials):\n    return [2] * len(trials.ids)\n")
    command = ["compare", "shortest-path:pixels=64", "--model", f"{tmp_path}/eye.py:observer"]
    command += ["--size", 30, "--workers", 1, "--out", tmp_path / "out", "--sweep"]
    rows = cli(*command, "width=1,2", "--json").json["ranking"]
    assert [row["technique"] for row in rows] == [
        "node-link-width-1",
        "node-link-width-2",
        "matrix",
    ]
    assert "Did you mean width" in cli(*command, "widht=1,2", code=2).err
    assert "two values or more" in cli(*command, "width=1", code=2).err


def test_every_technique_gets_a_map_and_a_measure_can_be_its_axis(sweep):
    maps = vizbench.report(sweep, maps="slip@bar-shade-0.0-width-1").maps
    assert {name for found in maps for name in (found.a, found.b)} == set(sweep.manifest.techniques)
    (found,) = [one for one in maps if "bar-shade-0.0-width-1" in (one.a, one.b)]
    assert [abs(c["difference"]) for c in found.cells if c["model"] == "ruler"] == [0, 1, 2]
    assert vizbench.report(sweep, maps="slip").maps
    with pytest.raises(VizbenchError, match="Did you mean slip"):
        vizbench.report(sweep, maps="slips")


@pytest.mark.parametrize("width", [390, 768])
def test_on_a_narrow_screen_charts_keep_their_size_and_numbers_their_line(sweep, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(sweep.report.as_uri())
    charts = "[...document.querySelectorAll('img[src^=\"data:image/svg\"]')]"
    assert page.evaluate(f"{charts}.every(chart => chart.width == chart.naturalWidth)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("#table-metrics td").last.bounding_box()["height"] < 60
    assert re.search("(?s)within 10% .* within 10 units .* Ink is", page.inner_text("body"))


def test_labels_are_no_wider_in_a_wider_font_and_the_legend_shows_dashes(sweep, page):
    svg = (sweep.path / "paper" / "error-by-parameter.svg").read_text()
    widths = []
    for font in ("Liberation Sans", "DejaVu Sans"):
        page.set_content(re.sub(r'font-family="[^"]*"', f'font-family="{font}"', svg))
        widths.append(page.locator("text").evaluate_all("all => all.map(t => t.getBBox().width)"))
    assert sum(widths[1]) < 1.04 * sum(widths[0])
    dashes = page.locator(".role-legend-symbol path[stroke-dasharray]")
    assert dashes.count() == 2 and dashes.last.bounding_box()["width"] > 20


def test_decimals_line_up():
    table = latex_table("", "t", ["Name", "Score", "p"], [["a", 12.345, 0.5], ["b", 0.5, 1e-9]])
    assert (
        r"a & 12.3 & 0.500 \\" in table and r"b & 0.5 & $<$0.001 \\" in table and "{lrr}" in table
    )


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_two_comparisons_fit_one_article_of_two_columns(sweep, comparison, tmp_path):
    files = [file for one in (sweep, comparison) for file in sorted(one.path.glob("paper/*.tex"))]
    body = "\\clearpage\n".join(file.read_text() for file in files)
    opening = r"\documentclass[twocolumn]{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{opening}\n{body}\\end{{document}}")
    for _ in range(2):
        subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, check=True)
    assert not re.findall(
        "Overfull.*|.*multiply.*|Float too large.*", (tmp_path / "paper.log").read_text()
    )
