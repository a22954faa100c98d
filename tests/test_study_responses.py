"""Reading and analysing tables of responses. All but Okoe et al.'s are simulated."""

import csv
import json
import math

import numpy as np
import pytest
from scipy import stats

from vizbench import VizbenchError, study
from vizbench.study.participant_means import spearman

HEADER = "participant,technique,truth,answer"


@pytest.fixture
def analyze(tmp_path):
    def run(*lines, **options):
        (tmp_path / "responses.csv").write_text("\n".join(lines) + "\n", encoding="utf-8")
        return study.analyze(tmp_path / "responses.csv", **options)

    return run


def simulated(people, within_subjects, seed=0):
    """Lines, and each participant's error rates by technique and size."""
    rng, lines, rates = np.random.default_rng(seed), [f"{HEADER},size,time_ms"], {}
    for person in range(people):
        for technique in "ab" if within_subjects else "ab"[person % 2]:
            wrong = rng.random((3, 8)) < np.array([[0.1], [0.3], [0.5]]) + 0.2 * (technique == "b")
            rates.setdefault(technique, []).append(wrong.mean(axis=1))
            lines += [
                f"p{person},{technique},1,{1 + miss},{10 * (size + 1)},{rng.integers(900, 4000)}"
                for (size, _), miss in np.ndenumerate(wrong)
            ]
    return lines, {technique: np.array(rows) for technique, rows in rates.items()}


def only(rows, **wanted):
    (row,) = [row for row in rows if wanted.items() <= row.items()]
    return row


def test_okoe_et_al(shared_data, cli):
    found = cli(
        "study", "analyze", shared_data / "humans" / "okoe_shortest_path.csv", "--json"
    ).json
    assert found["accuracy"] == pytest.approx({"node-link": 0.439, "matrix": 0.251}, abs=5e-4)
    assert found["participants"] == {"node-link": 51, "matrix": 51}
    assert found["outliers"] and not found["dropped"]


@pytest.mark.parametrize(
    ("truth", "answer", "right"),
    [
        ('"2 "', "2", True),
        ("2", "2.0", True),
        ("2", '"2,0"', True),
        ("2", "02", True),
        ("2", '"[""2""]"', True),
        ("45", "45 %", True),
        ("-1", "−1", True),
        ("Yes", "yes\u00a0", True),
        ("12", "１２", True),
        ("0", "0", True),
        ("0", "", False),
        ("2", "20", False),
        ("2", "two", False),
    ],
)
def test_answers_are_compared_by_meaning(analyze, truth, answer, right):
    assert analyze(HEADER, f"p,a,{truth},{answer}").accuracy == {"a": right}


def test_a_spreadsheet_gives_the_clean_result(analyze):
    clean = analyze(f"{HEADER},seconds", "p,a,2,2,1.5", "p,a,3,2,2.25", "q,a,3,3,")
    header = "Subject ID;Visualization;Correct answer;Response;Response time (s)"
    saved = analyze("\ufeffPilot", "", header, "p;a;2;2;1,5", ";;;;", "p;A;3;2;2,25", "q;a;3;3;NA")
    assert saved == clean and clean.time_unit == "s"


def test_the_participant_is_the_unit(analyze):
    found = analyze(HEADER, *["busy,a,1,1"] * 9, "brief,a,1,2")
    assert found.accuracy == {"a": 0.5}


@pytest.mark.parametrize("within_subjects", [True, False])
def test_intervals_and_tests_match_scipy(analyze, within_subjects):
    lines, rates = simulated(30, within_subjects)
    found, (a, b) = analyze(*lines), (rates[t].mean(axis=1).round(9) for t in "ab")
    row = only(found.techniques, technique="a", measure="error_rate")
    assert (row["low"], row["high"]) == pytest.approx(stats.ttest_1samp(a, 0).confidence_interval())
    pair = only(found.contrasts, parameter="technique", measure="error_rate")
    assert pair["rank_sum_p"] == pytest.approx(stats.mannwhitneyu(a, b).pvalue)
    paired = stats.wilcoxon((a - b).round(6), correction=True).pvalue if within_subjects else None
    assert pair["paired_p"] == pytest.approx(paired) and pair["significant"]
    where = {"technique": "b", "parameter": "size", "measure": "error_rate"}
    effect = only(found.effects, **where)
    assert effect["kruskal_wallis_p"] == pytest.approx(stats.kruskal(*rates["b"].T).pvalue)
    assert effect["paired_p"] == pytest.approx(stats.friedmanchisquare(*rates["b"].T).pvalue)
    assert only(found.conditions, value="30", **where)["mean"] == pytest.approx(
        rates["b"][:, 2].mean()
    )
    assert not only(found.effects, **where | {"measure": "time"})["significant"]


def test_outliers_are_listed_and_dropped_only_on_request(analyze):
    # Technique b is slow for everyone, which makes nobody an outlier.
    lines = [f"{HEADER},seconds", "slow,a,1,2,9", *(f"a{n},a,1,1,{2 + n % 2}" for n in range(20))]
    lines += [f"b{n},b,1,1,{60 + n % 2}" for n in range(4)]
    kept, dropped = analyze(*lines), analyze(*lines, drop_outliers=True)
    assert {(row["participant"], row["measure"]) for row in kept.outliers} == {
        ("slow", "error_rate"),
        ("slow", "time"),
    }
    z = stats.zscore([9] + [2, 3] * 10, ddof=1)[0]
    assert only(kept.outliers, measure="time")["sd"] == pytest.approx(z)
    assert (kept.participants["a"], kept.dropped) == (21, [])
    assert (dropped.participants["a"], dropped.dropped) == (20, ["slow"])
    assert analyze(*lines, exclude=["slow"]).accuracy == dropped.accuracy


def test_robustness_tells_a_real_order_from_noise(analyze):
    lines, _ = simulated(40, within_subjects=True)
    found = analyze(*lines).robustness
    curve = [row for row in found if (row["parameter"], row["measure"]) == ("size", "error_rate")]
    assert [row["percent"] for row in curve] == list(range(10, 100, 5))
    assert (curve[0]["participants"], curve[-1]["participants"]) == (4, 38)
    assert min(row["spearman"] for row in curve) > 0.9
    noise = [row for row in found if (row["parameter"], row["measure"]) == ("size", "time")]
    assert np.mean([row["spearman"] for row in noise[:5]]) < 0.8
    reordered = analyze(lines[0], *reversed(lines[1:])).robustness
    assert [row["spearman"] for row in reordered] == pytest.approx([r["spearman"] for r in found])


def test_spearman_with_ties_and_gaps():
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 5, (20, 12)).astype(float), rng.random(12)
    a[rng.random(a.shape) < 0.2] = np.nan
    expected = [stats.spearmanr(row, b, nan_policy="omit").statistic for row in a]
    assert spearman(a, b) == pytest.approx(expected)


def test_a_task_declares_how_answers_are_scored(analyze):
    found = analyze(HEADER, "p,pie,50,53", "p,pie,20,20", "p,pie,20,no idea", task="ratio")
    means = {row["measure"]: row["mean"] for row in found.techniques}
    assert means == pytest.approx(
        {"mae": (3 + 0 + 69) / 3, "error_rate": 2 / 3}  # the label farthest from 20 is 89
        | {"log_error": (math.log2(3.125) - 3 + math.log2(69.125)) / 3}
    )
    assert "1 answers are no numbers" in " ".join(found.remarks)


REVISIT = [
    "participantId,trialId,trialOrder,responseId,condition,status,answer,correctAnswer,duration",
    "p,participantTags,,participantTags,bars,,[],,",
    "p,consent,0,accept,bars,completed,yes,,900",
    "p,q1,1,size,bars,completed,4,4,2000",
    'p,q1,1,windowEvents,bars,,"{""focus"":1}",,',
    "p,q2,2,,bars,completed,,,30000",
    "quit,q2,1,size,bars,in progress,7,7,1000",
    "quit,q1,2,,bars,in progress,,,",
    "cheat,q1,1,size,bars,rejected,4,4,10",
]


def test_a_revisit_study_from_elsewhere(analyze):
    found = analyze(*REVISIT)
    assert found.accuracy == {"bars": 0.5}
    assert only(found.techniques, measure="time")["mean"] == 2
    assert "cheat" in found.remarks[0] and "quit" in found.remarks[1]
    assert analyze(*REVISIT, include_unfinished=True).accuracy == {"bars": 0.75}


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        (["participant,answer,truth", "p,1,1"], {}, "column.s. technique; it has participant"),
        ([""], {}, "needs a header"),
        ([HEADER], {}, "holds no responses"),
        ([HEADER, "p,a,1,1", ",a,1,1"], {}, "line 3: no participant"),
        ([HEADER, "p,a,1,1", "p,a,,1"], {}, "line 3: no truth"),
        ([f"{HEADER},time", "p,a,1,1,2", "p,a,1,1,soon"], {}, "line 3: time 'soon'"),
        ([f"{HEADER},time", "p,a,1,1,-2"], {}, "line 2: time is negative"),
        ([HEADER, 'p,a,1234,"1,234"'], {}, "line 2: .* thousands separator"),
        ([HEADER, *(f"p,t{n},1,1" for n in range(25))], {}, "the limit is 24"),
        ([HEADER, f"p,a,1,{'x' * 201}"], {}, "line 2: the answer is over 200"),
        ([REVISIT[0], REVISIT[3].replace("2000", "2.000")], {}, "line 2: the duration"),
        (["participant;technique;truth;answer;time", "p;a;1200;1.200;1,5"], {}, "separator"),
        ([HEADER, "p,a,1,1"], {"exclude": ["q"]}, "Unknown participant"),
        ([HEADER, "p,a,1,1"], {"exclude": ["p"]}, "No participant is left"),
        ([HEADER, "p,a,1,1"], {"by": ["size"]}, "Unknown parameter"),
    ],
)
def test_bad_input_names_its_cause(analyze, lines, options, message):
    with pytest.raises(VizbenchError, match=message) as raised:
        analyze(*lines, **options)
    assert "\n" not in str(raised.value)


def test_users_text_stays_text(tmp_path, cli, page):
    hostile = "=1+<script>document.title=1</script>"
    lines, _ = simulated(6, within_subjects=True)
    (tmp_path / "r.csv").write_text("\n".join(lines).replace(",a,", f",{hostile},"))
    said = cli("study", "analyze", tmp_path / "r.csv", "--out", tmp_path / "out", "--json")
    json.dumps(said.json, allow_nan=False)
    with (tmp_path / "out" / "techniques.csv").open(encoding="utf-8") as file:
        assert next(csv.DictReader(file))["technique"] == f"'{hostile}"
    page.goto((tmp_path / "out" / "report.html").as_uri())
    assert hostile in page.inner_text("#table-techniques") and page.locator("script").count() == 0
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 100)")


def test_a_technique_with_a_stray_full_stop_is_mentioned(analyze, capsys):
    analyze(HEADER, "p1,bar,1,1", "p2,BAR,1,2", "p1,pie,1,1")
    assert "read as two" not in capsys.readouterr().err
    analyze(HEADER, "p1,bar,1,1", "p2,bar.,1,2", "p1,pie,1,1")
    assert "'bar' and 'bar.' are read as two techniques" in capsys.readouterr().err
