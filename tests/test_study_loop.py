"""Plan, export, simulated reVISit responses and analysis, on models with planted errors."""

import csv
import itertools
import json
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager, nullcontext
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score

import vizbench
from vizbench import VizbenchError, study
from vizbench.analysis.gathering import gather_results
from vizbench.core.scoring import Answered
from vizbench.core.streams import keyed_bits
from vizbench.study import analyzing, planning
from vizbench.study.counterbalancing import williams_orders, within_subjects
from vizbench.study.selection import pick_trials

TIDY = "participantId trialId trialOrder responseId stage status description answer correctAnswer"
TIDY = [*TIDY.split(), "duration", "cleanedDuration"]


def planted_results(dataset, error_rate):
    """Three seeds of a pretend model that errs with the given probability."""
    manifest, rng, runs = dataset.manifest, np.random.default_rng(0), []
    values = np.array(manifest.task.labels.values)
    for (technique, drawing), seed in itertools.product(manifest.techniques.items(), range(3)):
        said = {}
        for split in ("validation", "test"):
            rows = dataset.rows(split)
            wrong = rng.random(len(rows["id"])) < error_rate(technique, rows)
            other = np.where(rows["label"] == values[0], values[1], values[0])
            said[split] = np.where(wrong, other, rows["label"])
        run = SimpleNamespace(
            model=SimpleNamespace(label="planted", spec="planted"),
            items=None,
            varies="chance",
            technique=technique,
            seed=seed,
            dataset=manifest.design,
            drawing=drawing,
            instances_digest=dataset.digests["instances"],
        )
        test = {"prediction": said["test"], "loss": rng.random(len(said["test"]))}
        history = {"examples": np.ones(len(said["validation"])), "prediction": said["validation"]}
        test["answered"] = np.ones(len(said["test"]), bool)
        answers = Answered(rows["label"], said["test"], test["answered"])
        parts = {"test": test, "answers": answers, "history": history, "has_history": True}
        runs.append(SimpleNamespace(manifest=run, learned=True, **parts))
    return gather_results(runs, dict.fromkeys(manifest.techniques, dataset))


def crossing(technique, rows):
    """Node-link is better up to a low degree of 3, and the matrix from 4."""
    return np.where((rows["low_degree"] <= 3) == (technique == "node-link"), 0.02, 0.4)


@contextmanager
def using(results):
    with pytest.MonkeyPatch.context() as patch:
        for module in (planning, analyzing):
            patch.setattr(module, "results_of", lambda *_: nullcontext(results))
        yield results


@pytest.fixture(scope="module")
def graph_results(tmp_path_factory):
    task = "higher-degree:nodes=30-33,pixels=64"
    drawn = {"node-link": "node-link:layout=circle", "matrix": "matrix:order=degree"}
    data = vizbench.generate(task, drawn, size=5000, workers=1, out=tmp_path_factory.mktemp("d"))
    return planted_results(data, crossing)


@pytest.fixture
def graphs(graph_results):
    with using(graph_results) as results:
        yield results


@pytest.fixture(scope="module")
def plan(graph_results):
    with using(graph_results):
        return study.plan("planted", trials=48)


def config_of(folder):
    return json.loads((folder / "config.json").read_text(encoding="utf-8"))


def pages_seen(block, participant, rng):
    """One participant's path through a sequence, by reVISit's rules."""
    if isinstance(block, str):
        return [block]
    parts = list(block["components"])
    if block["order"] == "random":
        rng.shuffle(parts)
    if block["order"] == "latinSquare":
        parts = parts[participant % len(parts) :] + parts[: participant % len(parts)]
    kept = parts[: block.get("numSamples")]
    return [page for part in kept for page in pages_seen(part, participant, rng)]


def simulate(folder, path, participants, respond, columns=TIDY):
    """Simulated answers in reVISit's tidy CSV. `respond` gives None to run out of time."""
    config, rng, answers = config_of(folder), np.random.default_rng(1), []
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore", quoting=csv.QUOTE_ALL)
        writer.writeheader()
        for number in range(participants):
            who = {"participantId": f"p{number}", "stage": "DEFAULT"}
            tags = dict.fromkeys(("trialId", "responseId"), "participantTags")
            writer.writerow(who | tags | {"answer": "[]"})
            for order, name in enumerate(pages_seen(config["sequence"], number, rng)):
                component, where = (
                    config["components"][name],
                    {"trialId": name, "trialOrder": order},
                )
                row = {"status": "completed", "description": component.get("description")}
                row |= {"duration": 3000, "cleanedDuration": 2500}
                if "correctAnswer" in component:
                    truth = component["correctAnswer"][0]["answer"]
                    role, technique, instance = name.split("_")
                    said = respond(technique, instance, truth, rng) if role == "trial" else "0"
                    if said is not None:
                        row |= {"responseId": "answer", "answer": said, "correctAnswer": truth}
                    if role == "trial":
                        answers.append((f"p{number}", technique, instance, said == truth))
                writer.writerow(who | where | row)
                writer.writerow(who | where | {"responseId": "windowEvents", "answer": '{"a":1}'})
    return answers


def check_schema(config, shared_data):
    import jsonschema

    schema = json.loads((shared_data / "revisit" / "StudyConfigSchema.json").read_bytes())
    validator = jsonschema.Draft7Validator(schema)
    validator.validate(config)
    # The schema lets an inheriting component be incomplete, so check a merged one too.
    name, part = next((n, c) for n, c in config["components"].items() if n.startswith("trial"))
    whole = config["baseComponents"][part["baseComponent"]] | part
    del whole["baseComponent"]
    validator.validate(config | {"components": {name: whole}})


def test_the_plan_finds_the_planted_change_and_nothing_else(plan):
    kept = {f.parameter: f.conditions for f in plan.manifest.factors if f.conditions}
    assert [condition.name for condition in kept["low_degree"]] == ["2–3", "4–5"]
    assert [condition.trials for condition in kept["low_degree"]] == [24, 24]
    assert all("winner changes" in condition.reason for condition in kept["low_degree"])
    assert kept["low_degree"][0].winners == ["node-link beats matrix"]
    assert not kept.keys() & {"n_nodes", "n_edges", "gap", "label"}
    assert any("depends on low_degree" in text for text in plan.manifest.hypotheses)


def test_trials_are_balanced_test_instances(plan, graphs):
    trials, test = plan.manifest.trials, graphs.rows["test"]
    labels = dict(zip(test["id"], test["label"], strict=True))
    assert all(labels[trial.id] == trial.label for trial in trials)
    assert set(Counter((t.set, t.label) for t in trials).values()) == {12}
    assert set(Counter((t.set, t.conditions["low_degree"]) for t in trials).values()) == {12}
    assert study.plan("planted", trials=48).manifest == plan.manifest
    assert study.plan("planted", trials=48, seed=1).manifest.trials != trials


@pytest.mark.parametrize("seed", range(10))
def test_any_number_of_trials_is_spread_evenly(seed):
    rng = np.random.default_rng(seed)
    n_labels, count, n_sets = rng.integers(2, 30), rng.integers(6, 60), rng.integers(1, 5)
    strata, factor = np.arange(900) % n_labels, rng.integers(0, 3, 900)
    picked = pick_trials(keyed_bits(seed), strata, bool(seed % 2), [factor], count, n_sets)
    items, sets = np.array(picked).T
    assert len(set(items)) == count
    for values, size in ((strata[items], n_labels), (factor[items], 3), (sets, n_sets)):
        assert np.ptp(np.bincount(values, minlength=size)) <= 1


@pytest.mark.parametrize("n", range(2, 8))
def test_orders_are_counterbalanced(n):
    orders = williams_orders(n)
    after = Counter(pair for order in orders for pair in itertools.pairwise(order))
    assert len(after) == n * (n - 1) and len(set(after.values())) == 1
    cells = Counter(cell for group in within_subjects(n) for cell in enumerate(group))
    assert len(cells) == n**3 and len(set(cells.values())) == 1


@pytest.mark.parametrize(("design", "groups"), [("within", 4), ("between", 2)])
def test_nobody_sees_an_instance_twice(plan, tmp_path, design, groups):
    folder = tmp_path / "my-study"
    assert study.export(plan, design=design, out=folder).groups == groups
    config, shown = config_of(folder), Counter()
    for participant in range(groups):
        pages = pages_seen(config["sequence"], participant, np.random.default_rng(0))
        questions = [page.split("_") for page in pages if page.startswith(("trial", "practice"))]
        assert len({instance for _, _, instance in questions}) == len(questions)
        trials = [
            (technique, instance) for role, technique, instance in questions if role == "trial"
        ]
        assert len(trials) == 48
        assert len({technique for technique, _ in trials}) == (2 if design == "within" else 1)
        shown.update(trials)
    assert len(shown) == 96 and len(set(shown.values())) == 1
    for name, component in config["components"].items():
        assert (tmp_path / component["path"]).is_file()
        assert ("nextButtonAutoAdvanceTime" in component) == name.startswith("trial")
        assert "first" not in component["path"] and "second" not in component["path"]


def test_exported_pictures_are_those_the_models_saw(plan, graphs, tmp_path):
    study.export(plan, out=tmp_path / "s")
    pngs = graphs.datasets["matrix"].pngs("matrix", "test")
    stored = dict(zip(graphs.rows["test"]["id"], pngs, strict=True))
    for trial in plan.manifest.trials:
        component = config_of(tmp_path / "s")["components"][f"trial_matrix_{trial.id}"]
        assert (tmp_path / component["path"]).read_bytes() == stored[trial.id]
        assert component["correctAnswer"][0]["answer"] == trial.label


@pytest.mark.parametrize(
    ("labels", "widget"),
    [
        (vizbench.Labels.of(["<b>yes</b>", "{{no}}"]), "buttons"),
        (vizbench.Labels.of(range(6)), "radio"),
        (vizbench.Labels.of(["strongly increasing", "strongly decreasing"]), "radio"),
        (vizbench.Labels.of([f"class {n}" for n in range(20)]), "dropdown"),
        (vizbench.Labels.percentages(range(15, 90)), "numerical"),
        (vizbench.Labels.cells(8), "reactive"),
    ],
)
def test_every_widget_meets_the_schema(plan, tmp_path, shared_data, labels, widget):
    manifest = plan.manifest.model_copy(deep=True)
    manifest.task.labels, manifest.trials = labels, manifest.trials[:4]
    for trial in itertools.chain(manifest.trials, *manifest.practice.values()):
        trial.label = labels.values[1]
    study.export(type(plan)(manifest, plan.pictures), practice=1, out=tmp_path / "s")
    config = config_of(tmp_path / "s")
    response = config["baseComponents"]["question"]["response"][0]
    assert response["type"] == widget
    assert not any(
        "<b>" in option["label"] or "{{" in option["label"]
        for option in response.get("options", [])
    )
    check_schema(config, shared_data)


def test_edits_are_never_overwritten(plan, tmp_path):
    folder = tmp_path / "s"
    study.export(plan, out=folder)
    study.export(plan, out=folder)
    (folder / "config.json").write_text("edited")
    (folder / "assets" / "consent.md").write_text("mine")
    with pytest.raises(VizbenchError, match=r"config\.json differs"):
        study.export(plan, out=folder)
    assert (folder / "config.json").read_text() == "edited"
    study.export(plan, practice=0, out=folder, overwrite=True)
    assert (folder / "assets" / "consent.md").exists()
    assert not (folder / "assets" / "start.md").exists()
    with pytest.raises(VizbenchError, match="not a vizbench study"):
        study.export(plan, out=tmp_path, name="s", overwrite=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"design": "mixed"}, "Unknown design"),
        ({"practice": 11}, "from 0 to 10"),
        ({"time_limit": 30_000}, "in seconds"),
        ({"name": "my study"}, "--name"),
        ({"trials": 5}, "has its trials"),
    ],
)
def test_bad_export_options(plan, tmp_path, options, message):
    with pytest.raises(VizbenchError, match=message):
        study.export(plan, out=tmp_path / "s", **options)
    assert not (tmp_path / "s").exists()


def test_bad_plan_options(graphs):
    for options, message in [({"trials": 501}, "500 different"), ({"trials": 1}, "from 2")]:
        with pytest.raises(VizbenchError, match=message):
            study.plan("planted", **options)
    with pytest.raises(VizbenchError, match="Did you mean matrix"):
        study.plan("planted", trials=8, techniques=["matrx"])


def test_simulated_people_who_copy_a_model_agree_with_it(plan, graphs, tmp_path):
    test = graphs.rows["test"]
    row_of = {instance: row for row, instance in enumerate(test["id"])}
    said = {name: graphs.column("planted", name, "prediction") for name in graphs.techniques}

    def respond(technique, instance, truth, rng):
        return None if rng.random() < 0.05 else said[technique][0, row_of[instance]]

    study.export(plan, out=tmp_path / "s")
    answers = simulate(tmp_path / "s", tmp_path / "tidy.csv", 8, respond)
    alone = study.analyze(tmp_path / "tidy.csv")
    found = study.analyze(tmp_path / "tidy.csv", against="planted")
    assert alone.accuracy == found.accuracy and alone.conditions == found.conditions
    assert {r["value"] for r in found.conditions if r["parameter"] == "low_degree"} == {
        "2–3",
        "4–5",
    }
    assert [row["mean"] for row in found.techniques if row["measure"] == "time"] == [2.5, 2.5]
    for row in found.agreement.consistency:
        technique, kappas = row["technique"], []
        theirs = [answer for answer in answers if answer[1] == technique]
        assert found.accuracy[technique] == pytest.approx(np.mean([a[3] for a in theirs]))
        for participant, seed in itertools.product({a[0] for a in theirs}, range(3)):
            rows, right = zip(
                *[(row_of[a[2]], a[3]) for a in theirs if a[0] == participant], strict=True
            )
            kappas.append(
                cohen_kappa_score(right, (said[technique][seed] == test["label"])[list(rows)])
            )
        assert row["kappa"] == pytest.approx(np.mean(kappas)) and row["low"] > 0

    def by_degree(degree):
        rows = [(a[0], a[3]) for a in answers if a[1] == "matrix" and low[row_of[a[2]]] == degree]
        each = [np.mean([not r for p, r in rows if p == who]) for who in {p for p, _ in rows}]
        return round(np.mean(each), 9), graphs.errors("planted", "matrix")[:, low == degree].mean()

    low = test["low_degree"]
    expected = stats.spearmanr(np.array([by_degree(degree) for degree in range(2, 6)])).statistic
    rho = {(r["technique"], r["parameter"], r["measure"]): r for r in found.agreement.correlations}
    assert rho["matrix", "low_degree", "error_rate"]["spearman"] == pytest.approx(expected)

    # The fewest columns that reVISit can give, with the key taken from the comparison.
    simulate(tmp_path / "s", tmp_path / "bare.csv", 8, respond, [*TIDY[:4], "answer"])
    assert study.analyze(tmp_path / "bare.csv", against="planted").accuracy == found.accuracy


def test_agreement_is_not_reported_for_a_model_that_learned_nothing(graph_results, tmp_path):
    dataset, test = graph_results.datasets["matrix"], graph_results.rows["test"]
    rows = [
        f"p{n % 4},{('matrix', 'node-link')[n % 8 // 4]},{instance},first"
        for n, instance in enumerate(test["id"][:80])
    ]
    (path := tmp_path / "r.csv").write_text("\n".join(["participant,technique,id,answer", *rows]))
    for rate, kept in ((0.1, {"node-link"}), (0.5, set())):
        with using(planted_results(dataset, lambda t, _, r=rate: 0.5 if t == "matrix" else r)):
            found = study.analyze(path, against="planted")
        parts = found.agreement.correlations, found.agreement.consistency, found.agreement.items
        assert all({row["technique"] for row in part} == kept for part in parts)
        assert len(found.agreement.winners) == len(kept)
        assert "planted on matrix" in found.remarks[-1]


def test_a_key_that_contradicts_the_comparison_is_refused(graphs, tmp_path):
    instance, label = (graphs.rows["test"][name][0] for name in ("id", "label"))
    path, wrong = tmp_path / "r.csv", "first" if label == "second" else "second"
    for row, message in [
        (f"a,matrix,{instance},first,{wrong}", "line 2: the truth is not"),
        ("a,matrix,feed,first,", "line 2: no test instance"),
        (f"a,table,{instance},first,", "none of the comparison's"),
    ]:
        path.write_text(f"participant,technique,id,answer,truth\n{row}\n")
        with pytest.raises(VizbenchError, match=message):
            study.analyze(path, against="planted")


@pytest.fixture
def site(tmp_path):
    """The address of `tmp_path`. As in reVISit, a page and its frames have one origin."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.05,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_export_is_sharp_hides_the_answers_and_names_the_other_steps(
    plan, tmp_path, page, site
):
    steps = str(study.export(plan, out=tmp_path / "s"))
    assert all(step in steps for step in ("Development Mode", "Data Sharing", "Firebase"))
    config = config_of(tmp_path / "s")
    picture = next(c["path"] for name, c in config["components"].items() if "trial" in name)
    (tmp_path / "host.html").write_text(
        f'<link rel=stylesheet href="{config["uiConfig"]["stylesheetPath"]}"><img src="/{picture}">'
        '<aside class="studyBrowser" style="display: flex">The answer is 3</aside>'
    )
    page.goto(f"{site}/host.html")
    assert page.evaluate("getComputedStyle(document.images[0]).imageRendering") == "pixelated"
    assert page.locator("aside").is_hidden()


def test_the_plans_pictures_are_named(graphs, tmp_path, page):
    study.plan("planted", trials=4, out=tmp_path / "p")
    page.goto((tmp_path / "p" / "plan.html").as_uri())
    assert page.locator(".trials .named").all_inner_texts() == list(graphs.techniques) * 4


def test_a_click_on_the_grid_reaches_revisit(plan, tmp_path, page, site):
    manifest = plan.manifest.model_copy(deep=True)
    manifest.task.labels = vizbench.Labels.cells(8)
    for trial in itertools.chain(manifest.trials, *manifest.practice.values()):
        trial.label = 5
    study.export(type(plan)(manifest, plan.pictures), zoom=4, out=tmp_path / "s")
    config = config_of(tmp_path / "s")
    for role, revealed in (("trial", 0), ("practice", 1)):
        component = next(c for name, c in config["components"].items() if name.startswith(role))
        assert (tmp_path / "s" / "assets" / component["parameters"]["picture"]).is_file()
        (tmp_path / f"{role}.html").write_text(f"""<script>
            onkeydown = (event) => window.pressed = event.key;
            onmessage = ({{data, source}}) => {{
              if (data.iframeId !== "f") return;
              if (data.type === "@REVISIT_COMMS/ANSWERS") window.answers = data.message;
              if (data.type === "@REVISIT_COMMS/WINDOW_READY") source.postMessage(
                {{type: "@REVISIT_COMMS/STUDY_DATA", iframeId: "f",
                 message: {json.dumps(component["parameters"])}}}, "*");
            }}</script><iframe width=600 height=600
            src="{config["baseComponents"]["question"]["path"]}?id=f"></iframe>""")
        page.goto(f"{site}/{role}.html")
        grid = page.frame_locator("iframe").locator("#grid")
        for row, column in ((0, 0), (2, 7)):
            grid.locator("button").first.wait_for()
            grid.click(position={"x": 32 * column + 16, "y": 32 * row + 16})
            page.wait_for_function(f"window.answers?.answer === '{8 * row + column}'")
        assert grid.locator(".solution").count() == revealed
        page.keyboard.press("Enter")
        page.wait_for_function("window.pressed === 'Enter'")


def test_the_commands_on_a_real_comparison(comparison, cli, tmp_path):
    planned = cli(
        "study", "plan", comparison.path, "--trials", 20, "--out", tmp_path / "p", "--json"
    )
    assert set(Counter(trial["label"] for trial in planned.json["trials"]).values()) == {2}
    shutil.move(tmp_path / "p", tmp_path / "moved")
    cli("study", "export", tmp_path / "moved", "--out", tmp_path / "s")
    cli(
        "study", "export", comparison.path, "--trials", 20, "--out", tmp_path / "s"
    )  # the same study
    stored = [path.read_bytes() for path in tmp_path.rglob("*.json")]
    assert not any(str(tmp_path.parent).encode() in content for content in stored)
    offset = {"node-link": 2, "matrix": 0}
    simulate(tmp_path / "s", tmp_path / "r.csv", 8, lambda t, _, truth, rng: int(truth) + offset[t])
    arguments = ["study", "analyze", str(tmp_path / "r.csv"), "--against", str(comparison.path)]
    found = cli(*arguments, "--json").json
    assert found["accuracy"] == {"node-link": 0, "matrix": 1}
    assert found["agreement"]["winners"][0]["people_winner"] == "matrix"
    assert found["agreement"]["winners"][0]["same_winner"] is True
    assert {row["mean"] for row in found["techniques"] if row["measure"] == "mae"} == {0, 2}
    script = (
        "import sys; from vizbench import study; study.export; "
        f"study.plan({arguments[-1]!r}, trials=4); "
        f"study.analyze({arguments[2]!r}, against={arguments[-1]!r}); "
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
