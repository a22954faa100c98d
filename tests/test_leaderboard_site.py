"""Ranks, and the site in a real browser."""

import csv
import json
import shlex
import shutil

import numpy as np
import pytest
from scipy import stats

import vizbench
from vizbench.analysis.intervals import Sample, score_interval
from vizbench.core.metrics import METRICS_BY_KIND, item_metrics
from vizbench.generation.locations import open_dataset
from vizbench.leaderboard import legend
from vizbench.leaderboard.ranking import board_ranks, overall_ranks

HOSTILE = '=1+1 </script><img src=x onerror="alert(1)">'


def test_ties_share_a_rank_and_noise_earns_none():
    rng = np.random.default_rng(0)
    same = rng.normal(5, 1, (3, 400))
    erratic = same + np.array([[0], [1], [20]])
    entries = [same + 3, same, same[:, ::-1] + 0.01, erratic, same - 3]
    assert board_ranks("mae", entries) == [4, 2, 2, 4, 1]
    assert board_ranks("accuracy", [np.zeros((1, 9)), np.ones((3, 9)), np.ones((1, 9))]) == [
        3,
        1,
        1,
    ]


def test_one_set_of_answers_has_students_interval_over_items():
    items = np.random.default_rng(0).exponential(size=(1, 50))
    expected = stats.ttest_1samp(items[0], 0).confidence_interval()
    assert score_interval("mae", Sample(items))[1:] == pytest.approx(tuple(expected))


def test_overall_ranks_are_for_those_in_every_contest():
    contests = [{"skips": 1, "a": 2, "b": 3, "c": 4}, {"b": 1, "a": 2, "c": 3}]
    assert overall_ranks(contests) == {"a": (1, 2.0), "b": (1, 2.0), "c": (3, 3.5)}


@pytest.fixture(scope="module")
def site(tiny_suite, tmp_path_factory):
    """The comparison's entries, and three outside models that get every n-th answer wrong."""
    folder = tmp_path_factory.mktemp("site")
    board = shutil.copytree(tiny_suite.board, folder / "leaderboard")
    everywhere = [(t, c) for t in ("node-count", "shortest-path") for c in ("node-link", "matrix")]
    with pytest.MonkeyPatch.context() as patch:
        for name, value in tiny_suite.environment.items():
            patch.setenv(name, value)
        for name, setting, wrong_every, tables in [
            ("thorough", "zero-shot", 2, everywhere),
            (HOSTILE, "zero-shot", 99, everywhere[1:2]),
            ("tuned", "trained", 99, everywhere[1:2]),
        ]:
            for task, technique in tables:
                rows = open_dataset(f"official:{task}").rows("test")
                said = rows["label"] + (np.arange(1, len(rows["id"]) + 1) % wrong_every == 0)
                lines = [f"{i},{answer}" for i, answer in zip(rows["id"], said, strict=True)]
                (folder / "said.csv").write_text("\n".join(["id,prediction", *lines]))
                text = {"name": name, "author": name, "notes": name, "setting": setting}
                vizbench.submit(
                    folder / "said.csv", board=board, task=task, techniques=technique, **text
                )
        return vizbench.build_leaderboard(board, out=folder / "site")


def test_the_data_files_rank_settings_apart_and_keep_text_inert(site):
    data = json.loads(site.with_name("leaderboard.json").read_text())
    ranks = {
        (row["setting"], row["name"]): (row["rank"], row["score"])
        for row in data["rows"]
        if (row["board"], row["task"], row["technique"]) == ("models", "node-count", "matrix")
    }
    assert ranks["zero-shot", HOSTILE] == ranks["trained", "tuned"] == (1, 0)
    assert ranks["zero-shot", "thorough"] == (2, 0.5)
    assert ("trained", "(reference model)") in ranks
    overall = {(o["board"], o["setting"]): o["rows"] for o in data["overall"]}
    zero_shot = [(row["name"], row["rank"]) for row in overall["models", "zero-shot"]]
    assert zero_shot == [("thorough", 1), (HOSTILE, None)]
    assert [row["rank"] for row in overall["visualizations", "trained"]] == [None] * 3
    with site.with_name("leaderboard.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [float(row["score"]) for row in rows] == [row["score"] for row in data["rows"]]
    assert f"'{HOSTILE}" in [row["name"] for row in rows]
    assert not [cell for row in rows for cell in row.values() if cell.startswith("=")]


def test_a_rows_command_repeats_its_score(site, tiny, cli, monkeypatch):
    rows = json.loads(site.with_name("leaderboard.json").read_text())["rows"]
    row = next(row for row in rows if row["name"] == "bar")
    monkeypatch.chdir(site.parents[1])
    *arguments, out = shlex.split(row["command"])[1:]
    shutil.copytree(tiny.comparison.path, out)  # equal settings mean reuse, and no others do
    assert "Training" not in cli(*arguments, out, "--workers", 1).err


def test_the_page_sorts_filters_and_shows_pictures(site, page):
    page.goto(site.as_uri())
    table = page.locator("#visualizations section[data-task=node-count]")
    names = table.locator(".name:visible")
    table.get_by_role("button", name="Technique").click()
    assert names.all_inner_texts() == ["bar", "matrix", "node-link"]
    table.get_by_role("button", name="MAE").dblclick()
    scores = [float(text) for text in table.locator("td b").all_inner_texts()]
    assert scores == sorted(scores, reverse=True) and scores[0] > scores[-1]
    page.fill("[name=text]", "MAT")
    assert names.all_inner_texts() == ["matrix"]
    names.click()
    assert "vizbench compare official:node-count -t matrix" in table.locator("pre").inner_text()
    assert "Audit, as submitted" in table.inner_text()
    page.wait_for_function("document.querySelector('.more img').naturalWidth === 4 * 64")
    page.check("[name=reproduced]")
    assert page.locator("#visualizations .nothing").is_visible() and not table.is_visible()


def test_a_link_or_a_reload_keeps_the_filter(site, page):
    page.goto(site.as_uri())
    page.select_option("[name=board]", "models")
    page.select_option("[name=task]", "node-count")
    page.fill("[name=text]", "=1+1 <")
    link = page.evaluate("location.href")
    page.goto("about:blank")
    page.goto(link)
    assert page.locator(".name:visible").all_inner_texts() == [HOSTILE]
    page.goto(f"{site.as_uri()}#board=nonsense&task=gone&text=matrix")
    assert page.locator("#visualizations .name:visible").all_inner_texts() == ["matrix"]


def test_bars_lie_on_their_scale_and_terms_are_explained_in_place(site, page):
    page.goto(site.as_uri())
    table = page.locator("#visualizations section[data-task=node-count]")
    ticks = table.locator(".scale span")
    axis, values = table.locator(".axis").last, [float(t) for t in ticks.all_text_contents()]
    box, ends = axis.bounding_box(), [ticks.nth(at).bounding_box()["x"] for at in (0, 2)]
    assert ends == pytest.approx([box["x"], box["x"] + box["width"]], abs=1)
    place = float(axis.evaluate("axis => axis.style.getPropertyValue('--at')"))
    score = float(table.locator("td b").last.inner_text())
    assert values[0] == 0 and place * values[2] == pytest.approx(score, rel=0.02)
    marks = set(table.locator("td mark").all_inner_texts())
    assert "shortcut" in marks and marks == set(table.locator(".marks mark").all_inner_texts())
    table.locator(".name").first.click()
    assert "ink (from how many pixels have each shade)" in table.inner_text()
    assert set(legend.METRICS) == {m for kind in METRICS_BY_KIND for m in item_metrics(kind)}


def test_on_a_phone_text_stays_text_and_nothing_overflows(site, page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(site.as_uri())
    page.select_option("[name=board]", "models")
    page.select_option("[name=task]", "node-count")
    assert not page.locator("#models [data-task=shortest-path]:visible").count()
    page.get_by_role("button", name=HOSTILE).click()
    assert HOSTILE in page.locator(".more").inner_text()
    assert not page.locator("img[src=x]").count()
    widths = (
        "[document.documentElement, ...document.querySelectorAll('table')].map(e => e.scrollWidth)"
    )
    assert max(page.evaluate(widths)) <= 360


def test_a_rebuild_drops_old_pictures_and_spares_other_folders(board, cli, tmp_path):
    build = ("leaderboard", "build", board, "--out")
    cli(*build, tmp_path / "site")
    shutil.rmtree(board / "visualizations" / "bar")
    cli(*build, tmp_path / "site")
    assert len(list((tmp_path / "site" / "pictures").iterdir())) == 2
    assert "never replaces" in cli(*build, tmp_path, code=2).err
