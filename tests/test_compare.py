import csv
import shlex
import shutil
import xml.etree.ElementTree as ET
from dataclasses import asdict

import numpy as np
import pyarrow.parquet as pq
import pytest
from scipy import stats

import vizbench
from vizbench.reporting.latex import latex_text
from vizbench.store.dataset import Dataset
from vizbench.store.folders import Contents


@pytest.fixture
def repeat(comparison, tmp_path):
    """The report's own command, aimed at a copy of the comparison."""
    command = (comparison.path / "paper" / "methods.txt").read_text().splitlines()[-1]
    copy = shutil.copytree(comparison.path, tmp_path / "copy")
    return [*shlex.split(command)[1:-1], copy, "--workers", 1]


def test_matrix_beats_node_link_at_counting_nodes(comparison):
    (verdict,) = comparison.verdicts
    assert (verdict.winner, verdict.status, verdict.metric) == ("matrix", "decided", "mae")
    mae = {
        name: np.mean([r.metrics["mae"] for r in comparison.runs if r.manifest.technique == name])
        for name in (verdict.a, verdict.b)
    }
    assert verdict.difference == pytest.approx(mae[verdict.a] - mae[verdict.b])
    assert 0 < verdict.low < verdict.difference < verdict.high


def test_the_reports_command_reuses_all_and_more_seeds_train_only_the_new(cli, comparison, repeat):
    again = cli(*repeat, "--json")
    assert "Training" not in again.err and "Generating" not in again.err
    assert again.json["verdicts"] == [asdict(verdict) for verdict in comparison.verdicts]
    more = cli(*repeat, "--seeds", 4, "--json")
    assert "Training 2 run(s) (6 more are reused)" in more.err
    assert more.json["verdicts"][0]["seeds"] == 4
    assert "epochs 3 there, 2 asked for" in cli(*repeat, "--epochs", 2, code=2).err


def test_no_stored_file_holds_an_absolute_path(comparison):
    files = [path for path in comparison.path.rglob("*") if path.is_file()]
    assert not [p for p in files if str(comparison.path.parent).encode() in p.read_bytes()]


def test_one_seed_gives_no_verdict(comparison):
    (verdict,) = vizbench.report(*(r for r in comparison.runs if r.manifest.seed == 0)).verdicts
    assert (verdict.status, verdict.winner) == ("undecided", None) and "--seeds 3" in verdict.advice


def test_no_seed_is_dropped_from_unequal_sets_of_runs(comparison):
    runs = [r for r in comparison.runs if (r.manifest.technique, r.manifest.seed) != ("matrix", 2)]
    (verdict,) = vizbench.report(*runs).verdicts
    assert verdict.score_a == comparison.verdicts[0].score_a and "3 and 2 seeds" in verdict.evidence


def test_runs_on_other_picture_sizes_are_not_joined(comparison, tmp_path):
    task = comparison.manifest.dataset.task.spec.replace("96", "32")
    small = vizbench.generate(task, "matrix", size=1000, workers=1, out=tmp_path / "data")
    run = vizbench.train(small, "matrix", model=lambda trials: [20] * 100, out=tmp_path / "run")
    with pytest.raises(vizbench.VizbenchError, match="pictures of different sizes"):
        vizbench.report(comparison.runs[0], run)


def test_a_score_on_labels_that_the_network_lacks_says_so(cli, comparison, tmp_path):
    task = comparison.manifest.dataset.task.spec.replace("20-29", "31-35")
    larger = vizbench.generate(task, "node-link", size=50, workers=1, out=tmp_path)
    said = cli("evaluate", comparison.runs[0].path, "--dataset", larger.path).out
    assert "only answer 20 to 29, so no right answer was possible for any" in said


def test_difficulty_and_maps_are_what_the_predictions_give(comparison):
    findings = vizbench.report(comparison, within="max_degree", maps=["label,n_edges"])
    rows = Dataset.open(comparison.path / "dataset").rows("test")
    files = sorted(comparison.path.glob("runs/node-link/*/*/predictions.parquet"))
    tests = [pq.read_table(file).to_pandas().query("split == 'test'") for file in files]
    errors = np.mean([abs(test.prediction - test.label) for test in tests], axis=0)
    groups = [errors[rows["max_degree"] == degree] for degree in (6, 7, 8)]

    def of_degree(table):
        wanted = {"technique": "node-link", "parameter": "max_degree", "within": "all"}
        return [row for row in table if wanted.items() <= row.items()]

    conditions = of_degree(findings.difficulty.conditions)
    assert [row["error"] for row in conditions] == pytest.approx([g.mean() for g in groups])
    assert of_degree(findings.difficulty.effects)[0]["p"] >= stats.kruskal(*groups).pvalue - 1e-9
    assert {row["within"] for row in findings.difficulty.conditions} > {"all", "max_degree=7"}
    (found,) = findings.maps
    cells = np.array([(cell["difference"], cell["items"]) for cell in found.cells]).T
    assert np.average(cells[0], weights=cells[1]) == pytest.approx(findings.verdicts[0].difference)


def test_paper_files_are_what_their_names_say(comparison):
    folder = comparison.path / "paper"
    assert {path.name for path in folder.glob("[!.]*")} == {
        *Contents.read(folder).files,
        Contents.FILE,
    }
    for figure in folder.glob("*.svg"):
        assert ET.parse(figure).getroot().tag.endswith("svg")
        assert figure.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
    with (folder / "verdicts.csv").open() as file:
        assert next(csv.DictReader(file))["winner"] == "matrix"
    assert comparison.manifest.digests["instances"][:16] in (folder / "methods.tex").read_text()
    assert latex_text(r"a_b & \input{x} 5%") == r"a\_b \& \textbackslash{}input\{x\} 5\%"


def test_the_report_never_replaces_someone_elses_page(cli, comparison, tmp_path):
    (page := tmp_path / "index.html").write_text("my home page")
    assert "not a vizbench report" in cli("report", comparison.path, "--out", page, code=2).err
    assert page.read_text() == "my home page"


def test_the_report_works_offline_with_the_verdict_first(comparison, page):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(comparison.report.as_uri())
    verdict = page.locator(".verdict").first
    assert "matrix beats node-link" in verdict.inner_text() and verdict.bounding_box()["y"] < 150
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.locator("img").count() >= 14
    assert page.inner_text("body").count("hypothesis about people") == 1
    assert requests == [comparison.report.as_uri()]
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
