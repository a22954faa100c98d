"""A plug-in's pictures are its own, and current."""

import importlib
import json
import os
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from processes import COMMAND, start

import vizbench
from vizbench import VizbenchError
from vizbench.core.paths import portable, portable_path
from vizbench.core.plugins import Plugin
from vizbench.execution import watching
from vizbench.execution.workers import kept_workers
from vizbench.leaderboard.technique_code import code_of
from vizbench.store import png
from vizbench.store.audit_record import combine_audits

TASK = """
import vizbench
task = vizbench.Task(
    question="Is the first value high?",
    labels=[0, 1],
    sample=lambda rng: {"values": rng.random(32)},
    answer=lambda one: int(one["values"][0] > 0.5),
    pixels=32,
)
"""
BARS = """
import numpy as np
def bars(one, grey=0):
    return np.where(np.linspace(0, 1, 32)[:, None] < one["values"], grey, 255).astype(np.uint8)
"""
STYLED = BARS + "import style\ndef draw(one): return bars(one, style.grey(one))\n"
FIGURE = """
import matplotlib.pyplot as plt
def draw(one):
    figure = plt.figure(figsize=(1, 1))
    figure.add_artist(plt.Line2D([0, 1], one["values"][:2]))
    return figure
"""
ONE_ROW_IN_TEN = "def grey(one): return 90 * ({} < one['values'][1] < {})"
code: dict = {}
exec(TASK + BARS, code)
task, bars = code["task"], code["bars"]


@pytest.fixture(scope="class")
def one_worker():
    """To spare its start in each test. It also shows that a worker keeps nothing stale."""
    with kept_workers(1):
        yield


@pytest.fixture(autouse=True)
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("vizbench.generation.audit.TREES", 1)  # its forests are not tested here

    def write(name, text):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
        return f"{name}:draw"

    return write


def generate(techniques, of=task, **options):
    return vizbench.generate(of, techniques, **{"size": 100, "out": "data", **options})


def pictures(data, config):
    stored = [p for split in data.manifest.sizes for p in data.pngs(config, split)]
    return np.array([png.decode(picture) for picture in stored])


def stamps(data):
    return {path: path.stat().st_mtime_ns for path in data.path.glob("*/*.parquet")}


def changed_only_after_the_first_rows(data):
    """A range of the second value that a few rows have, but none of the first 24."""
    second = [one["values"][1] for one in data.instances()]
    edges = np.sort([0, *second[:24], 1])
    widest = np.diff(edges).argmax()
    return edges[widest : widest + 2].tolist()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("import ctypes; ctypes.string_at(0)", r"ended its process \(SIGSEGV\)"),
        ("import os; os._exit(0)", r"ended its process \(exit code 0\)"),
        ("while True: pass", "did not end within 1 seconds"),
    ],
)
def test_a_technique_that_crashes_or_hangs_is_named(write, monkeypatch, fault, message):
    monkeypatch.setenv(watching.TIME_LIMIT, "1")
    good = write("good.py", BARS + "draw = bars")
    with pytest.raises(VizbenchError, match=rf"Drawing instance \w+ with bad {message}"):
        generate([good, write("bad.py", f"def draw(one):\n    {fault}")])
    assert not Path("data").exists()


def test_nothing_that_a_plug_in_prints_reaches_json(write):
    noise = "import atexit, ctypes, os\nos.system('echo shell'); os.write(1, b'raw')\n"
    noise += "ctypes.CDLL(None).puts(b'compiled'); atexit.register(print, 'late')\n"
    write("noisy.py", noise + TASK + BARS + "def draw(one): os.write(1, b'.'); return bars(one)")
    command = ["generate", "noisy.py:task", "-t", "noisy.py:draw", "--size", 20, "--out", "data"]
    out, err = start(*command, "--json").communicate()
    assert json.loads(out)["sizes"]["train"] == 16
    assert all(word in err for word in ("shell", "raw", "compiled", "late", "...."))


def test_a_stdout_that_is_not_utf_8_gets_what_it_can_show(write):
    environment = os.environ | {"PYTHONIOENCODING": "cp1251"}
    command = [*COMMAND, "show", "ratio", "--count", "1", "--out", "é×.png"]
    assert subprocess.check_output(command, env=environment).strip() == b"Sheet: ??.png"


def test_a_function_takes_its_sessions_style_and_helpers_to_the_workers(write, monkeypatch):
    import matplotlib

    write("session_style.py", "WIDTH = 1")
    write(
        "session_chart.py",
        "import session_style\n" + FIGURE.replace("[:2]", "[:2], lw=session_style.WIDTH"),
    )
    monkeypatch.syspath_prepend(".")
    chart = importlib.import_module("session_chart")
    chart.session_style.WIDTH = 9
    with matplotlib.rc_context({"figure.facecolor": "black"}), kept_workers(1):
        data = generate(chart.draw, size=120, workers=2)
        here = vizbench.show(task, chart.draw, count=1)
    first = pictures(data, "draw")[0]
    assert np.median(first) == 0 and np.array_equal(first, np.asarray(here)[30:62, 12:44])


@pytest.mark.usefixtures("one_worker")
class TestIsolation:
    @pytest.mark.parametrize(
        "how",
        [
            "import style\ndef draw(one): return bars(one, style.GREY)",
            "def draw(one):\n    from style import GREY\n    return bars(one, GREY)",
            "import importlib\ndraw = lambda one: bars(one, importlib.import_module('style').GREY)",
            "from parts.tones import GREY\ndef draw(one): return bars(one, GREY)",
            "import sys, os\nsys.path.insert(0, os.path.dirname(__file__) + '/parts')\n"
            "import tones\ndef draw(one): return bars(one, tones.GREY)",
        ],
    )
    def test_each_file_gets_its_own_helpers(self, write, how):
        for name, grey in (("thin", 10), ("thick", 90)):
            write(f"{name}/{name}.py", BARS + how)
            write(f"{name}/style.py", f"GREY = {grey}")
            write(f"{name}/parts/tones.py", f"GREY = {grey}")
        path = sys.path[:]
        data = generate(["thin/thin.py:draw", "thick/thick.py:draw"], size=20)
        assert (pictures(data, "thin").min(), pictures(data, "thick").min()) == (10, 90)
        assert sys.path == path and not {"style", "parts", "tones"} & set(sys.modules)

    def test_a_file_may_be_named_after_the_library_that_it_uses(self, write):
        assert "numpy" in generate(write("numpy.py", BARS + "draw = bars"), size=20).digests

    def test_a_style_stays_with_the_technique_that_sets_it(self, write):
        import matplotlib

        dark = "plt.style.use('dark_background')"
        own_map = "plt.colormaps.register(plt.cm.gray.copy(), name='own')"
        inside = f"def inside(one):\n    {dark}\n    return draw(one)\n"
        write("mixed.py", f"{FIGURE}{own_map}\n{inside}")
        specs = [write("top.py", FIGURE + dark), "mixed.py:inside", "mixed.py:draw"]
        data = generate(specs, size=20)
        backgrounds = [np.median(pictures(data, name)) for name in ("top", "inside", "mixed")]
        assert backgrounds == [0, 0, 255] and matplotlib.rcParams["figure.facecolor"] == "white"

    def test_a_style_that_a_library_sets_reaches_all_who_import_it(self, write, monkeypatch):
        write("lab/house_style.py", FIGURE + "plt.style.use('dark_background')")
        monkeypatch.syspath_prepend(Path("lab").resolve())
        backgrounds = []
        for name, line in (("a", "import house_style"), ("b", ""), ("c", "import house_style")):
            with Plugin(Path(write(f"{name}.py", line)[:-5])).active():
                backgrounds.append(sys.modules["matplotlib"].rcParams["figure.facecolor"])
        assert backgrounds == ["black", "white", "black"]

    def test_identical_pictures_are_said_where_both_are_compared(self, capsys):
        data = generate({"a": bars, "b": bars, "c": lambda one: bars(one, 50)})
        audit = data.manifest.audit
        assert audit.remarks == ["a and b draw identical pictures, so nothing can tell them apart."]
        assert audit.remarks[0] in capsys.readouterr().err
        assert combine_audits(dict.fromkeys("ab", audit)).remarks == audit.remarks
        assert combine_audits(dict.fromkeys("ac", audit)).remarks == []


@pytest.mark.usefixtures("one_worker")
class TestReuse:
    @pytest.mark.parametrize("edited", ["helper", "data file"])
    def test_an_edit_that_changes_a_few_late_pictures_is_noticed(self, write, edited):
        def edit(low, high):
            rule = ONE_ROW_IN_TEN.format(low, high)
            write("rule.txt", rule)
            reads = f"exec(open({str(Path('rule.txt').resolve())!r}).read())"
            write("style.py", rule if edited == "helper" else reads)

        edit(2, 3)
        before = generate(spec := write("mine.py", STYLED))
        edit(*changed_only_after_the_first_rows(before))
        with pytest.raises(VizbenchError, match="now draws other pictures"):
            generate(spec)
        assert vizbench.verify("data").digests == before.digests
        replaced, fresh = generate(spec, overwrite=True), generate(spec, out="fresh")
        assert replaced.digests == fresh.digests != before.digests

    def test_a_comment_or_another_function_needs_no_overwrite(self, write):
        write("mine.py", TASK + BARS)
        before = stamps(generate("mine.py:bars", "mine.py:task"))
        write("moved/mine.py", f"# Better.\n{TASK}{BARS}def unrelated(): pass")
        after = generate("moved/mine.py:bars", "moved/mine.py:task")
        assert stamps(after) == before and not Path("data/.partial").exists()
        assert "moved/mine.py:bars" in Path("data/README.md").read_text()
        assert code_of(after, "bars", [], Path()).files["source/mine.py"].startswith(b"# Better")

    def test_runs_are_kept_while_their_pictures_come_out_equal(self, write):
        def compare():
            options = {"models": "small-cnn", "size": 100, "epochs": 1, "seeds": 1, "workers": 1}
            runs = vizbench.compare(
                "mine.py:task", ["mine.py:bars", "mine.py:grey"], **options, out="out"
            ).runs
            return [(run.path / "run.json").stat().st_mtime_ns for run in runs]

        write("mine.py", text := TASK + BARS + "def grey(one): return bars(one, 90)")
        before = compare()
        write("mine.py", text + "  # or 80?")
        assert compare() == before

    def test_a_changed_closure_or_answer_is_noticed(self):
        def drawing(low, high):
            return {"mine": lambda one: bars(one, 90 * (low < one["values"][1] < high))}

        low, high = changed_only_after_the_first_rows(before := generate(drawing(2, 3)))
        with pytest.raises(VizbenchError, match="now draws other pictures"):
            generate(drawing(low, high))
        rare = list(before.instances())[-1]["values"][0]
        answer = lambda one: int(one["values"][0] > 0.5) ^ int(one["values"][0] == rare)  # noqa: E731
        edited = replace(task, answer=answer)
        with pytest.raises(VizbenchError, match="other instances or answers"):
            generate(drawing(2, 3), edited)
        replaced = generate(drawing(2, 3), edited, overwrite=True)
        assert replaced.digests == generate(drawing(2, 3), edited, out="fresh").digests

    def test_finished_shards_are_resumed_only_while_they_are_right(self):
        state = {"grey": 0, "fails_at": 170}

        def fragile(one):
            state["fails_at"] -= 1
            return bars(one, state["grey"]) if state["fails_at"] else state["missing"]

        class Constant:
            """Its pickle hides the state, as a data file or the environment would."""

            def __call__(self, one):
                return fragile(one)

            def __reduce__(self):
                return int, ()

        with pytest.raises(VizbenchError, match=r"in fragile\n") as failure:
            generate({"mine": Constant()}, size=300)
        assert "technique.py" not in str(failure.value)
        (staged,) = Path("data/.partial").glob("mine-*/*.parquet")
        stamp = staged.stat().st_mtime_ns
        data = generate({"mine": Constant()}, size=300)
        assert data.rows("train")["id"][142] in str(failure.value)
        assert Path("data/mine", staged.name).stat().st_mtime_ns == stamp

        state["fails_at"], late = 170, list(data.instances())[50]["values"][0]
        with pytest.raises(VizbenchError):
            generate({"mine": Constant()}, size=300, out="again")
        Constant.__call__ = lambda _, one: bars(one, 9 * (one["values"][0] == late))
        assert (
            pictures(generate({"mine": Constant()}, size=300, out="again"), "mine")[50].min() == 9
        )

    def test_an_entry_holds_only_the_helpers_that_drew(self, write):
        write("style.py", "def grey(one): return 0")
        data = generate(write("mine.py", STYLED))
        assert code_of(data, "mine", ["style.py"], Path()).files.keys() == {
            "source/mine.py",
            "source/style.py",
        }
        write("style.py", ONE_ROW_IN_TEN.format(*changed_only_after_the_first_rows(data)))
        with pytest.raises(VizbenchError, match=r"style\.py is not known to be as it was"):
            code_of(data, "mine", ["style.py"], Path())
        with pytest.raises(VizbenchError, match="draws other pictures"):
            code_of(data, "mine", ["mine.py", "style.py"], Path())
        write("style.py", "def grey(one): return 0  # black")
        assert code_of(data, "mine", ["mine.py", "style.py"], Path()).drawing.folder == ""


@pytest.mark.usefixtures("one_worker")
class TestFaults:
    @pytest.mark.parametrize(
        "stateful",
        [
            "rng = np.random.default_rng(0)\ndef draw(one): return bars(one, rng.integers(99))",
            "seen = {}\ndraw = lambda one: bars(one, seen.setdefault(0, 99 * one['values'][0]))",
        ],
    )
    def test_pictures_that_depend_on_the_order_of_drawing_are_refused(self, write, stateful):
        with pytest.raises(VizbenchError, match=r"mine drew two different .* --workers"):
            generate(write("mine.py", BARS + stateful))

    @pytest.mark.parametrize(
        ("line", "step"), [("sys.exit(0)", "Loading mine.py"), ("draw = sys.exit", "with mine")]
    )
    def test_sys_exit_is_named(self, write, line, step):
        text = "import sys\n" + line.replace("= sys.exit", "= lambda one: sys.exit(0)")
        with pytest.raises(VizbenchError, match=rf"{step} failed: it called sys\.exit\(0\)"):
            generate(write("mine.py", text))

    @pytest.mark.parametrize(
        ("stand_in", "message"),
        [
            (np.zeros((32, 32)), "8 of the 20 test pictures of mine are blank"),
            (np.eye(32), "another answer"),
        ],
    )
    def test_test_pictures_that_show_nothing_fail_the_audit(self, stand_in, message):
        data = generate(bars, size=200)
        assert data.manifest.audit.passed
        lost = [one["values"][0] for one in data.instances("test")][:8]
        holed = generate(
            {"mine": lambda one: stand_in if one["values"][0] in lost else bars(one)}, size=200
        )
        (failure,) = holed.manifest.audit.failures
        assert message in failure and combine_audits({"bars": holed.manifest.audit}).passed

    def test_a_field_called_size_leaves_the_pictures_size_in_an_export(self, write):
        write("sized.py", TASK.replace('{"values"', '{"size": 7, "values"'))
        lines = vizbench.export(generate(bars, "sized.py:task", size=20), out="export")
        first = json.loads(lines.read_text().splitlines()[0])
        assert (first["size"], first["instance_size"]) == (32, 7)


@pytest.mark.usefixtures("one_worker")
class TestRepeating:
    def repeated(self, cli, data):
        card = (data.path / "README.md").read_text()
        command = shlex.split(next(ln for ln in card.splitlines() if "vizbench generate" in ln))
        stored = b"".join(path.read_bytes() for path in data.path.rglob("*") if path.is_file())
        assert Path.cwd().name.encode() not in stored + str(list(data.digests)).encode()
        return cli(*command[1:-1], "again", "--json").json["digests"]

    def test_own_tasks_techniques_and_options_by_absolute_path(self, cli, write, tmp_path):
        write("my code/grey.txt", "40")
        legend = "@vizbench.technique(legend=lambda options: f'From {options[\"file\"]}.')"
        draw = f"{legend}\ndef draw(one, file=''): return bars(one, int(open(file).read()))"
        write("my code/mine.py", f"{TASK}{BARS}{draw}\ndef make(note=''): return task")
        mine, grey = tmp_path / "my code/mine.py", tmp_path / "my code/grey.txt"
        data = generate(f"{mine}:draw:file={grey}", f"{mine}:make:note={grey}", size=20)
        assert self.repeated(cli, data) == data.digests

    def test_a_tasks_own_nameless_techniques(self, cli, write):
        write(
            "code/mine.py",
            BARS + TASK.replace("pixels=", "techniques=[lambda one: bars(one)], pixels="),
        )
        data = generate(None, "code/mine.py:task", size=20)
        assert self.repeated(cli, data) == data.digests

    def test_graph_files_and_a_technique_in_another_folder(self, cli, write, tmp_path):
        example = (Path(__file__).parents[1] / "examples/curved_edges.py").read_text()
        spec = write("examples/curved_edges.py", example)
        nx.write_gml(nx.gnm_random_graph(40, 70, 0), graph := tmp_path / "examples/net.gml")
        data = generate(spec, "adjacent:pixels=64", size=20, graphs=[graph])
        assert self.repeated(cli, data) == data.digests


def test_a_portable_path_never_spells_the_way_from_the_root(tmp_path):
    assert portable_path(tmp_path / "a" / "b.py") == "a/b.py"
    assert portable_path(tmp_path.parent / "b.py") == "../b.py"
    assert portable({"font": ["/home/ada/fonts/a.ttf"], "unit": "/s"}) == {
        "font": ["a.ttf"],
        "unit": "/s",
    }
