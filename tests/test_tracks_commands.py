from dataclasses import replace

import pytest

from vizbench.core.errors import VizbenchError
from vizbench.tracks import Track, Workspace, open_tracks, save, score
from vizbench.tracks.completion import complete
from vizbench.tracks.workspace import Cursor

A = Track.of([(0, 4), (6, 8), (20, 22)], id="walk@labels", duration=30)
B = Track.of([(3, 5), (7, 12)], id="slow-walking", angle=[90, 10], duration=30)
C = Track.of([(0, 2), (2, 9), (25, 26)], id="SleepingJohn1.0", score=[0.9, 0.4, 0.6], duration=30)


@pytest.fixture
def space():
    return Workspace([A, B, C])


def shown(space):
    return [row.track.id for row in space.rows if row.visible]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("union 1 2", A | B),
        ("Union %walk", A | B),
        ("union %", A | B | C),
        ("union 3", C),
        ("intersection walk slow-walking", A & B),
        ("subtract 1 'slow-walking'", A - B),
        ("errors 1 sleepingjohn1.0", A ^ C),
        ("negate 1", ~A),
        ("~ 1 2", A // B),
        ("1 ~ 2", A // B),
        ("1~2", A // B),
        ("match 1 2", A.match(B)),
        ("1 | 2 & !3", A | (B & ~C)),
        ("(1 | 2) - 3 - 2", (A | B) - C - B),
        ("errors (union 1 2) (threshold 3 0.3)", (A | B) ^ C.threshold(0.3)),
        ("errors(union(1, 2), 3)", (A | B) ^ C),
        ("filter 2 angle>60&duration>1", Track.of([(3, 5)])),
        ("union (filter 2 angle<60|angle>100) 3", Track.of([(7, 12)]) | C),
        ("filter (1 | 2) duration>5", Track.of([(6, 12)])),
    ],
)
def test_expressions(space, command, expected):
    assert space.run(command).track == expected
    assert len(space.rows) == 4


def test_a_union_of_many_sparse_tracks_loses_none():
    space = Workspace([Track.of([(2 * n, 2 * n + 1)], id=f"t{n}") for n in range(20)])
    assert space.run("union %").track.intervals() == [(2 * n, 2 * n + 1) for n in range(20)]


def test_metrics_tell_their_value(space):
    assert space.run("precision 2 1").message == "precision slow-walking walk@labels = 0.2857"
    assert space.run("recall 2 1 event").track.value == pytest.approx(2 / 3)
    assert space.run("accuracy 2 1 10").track.value == pytest.approx(1 / 3)
    assert space.run("roc 3 1").message == f"AUC {(2 * 22 + 4 * 19.5 + 2 * 9) / (8 * 22):.4f}"


def test_arranging(space):
    space.run("hide %walk")
    assert shown(space) == [C.id]
    assert space.run("negate 1").track == ~C
    space.run("show slow%")
    space.run("rename negate_1 awake")
    space.run("order awake 2")
    assert shown(space) == ["awake", C.id, B.id]
    space.run("remove awake")
    assert shown(space) == [C.id, B.id]


def test_derived_tracks_follow_a_threshold(space):
    for command in ("errors 1 3", "rename 3 model", "negate errors_1", "threshold model 0.3"):
        space.run(command)
    assert space.tracks["negate_1"] == ~(A ^ C.threshold(0.3))
    assert space.tracks["errors_1"].name == "errors walk@labels model"


DERIVED = ["filter 3 duration>1", "match 3 1", "3 ~ 2", "recall filter_1 1", "negate match_1"]


def assert_derived_at(space, cutoff):
    said = C.threshold(cutoff)
    long = said.filter("duration>1")
    expected = {"filter_1": long, "match_1": said.match(A), "unmatched_1": said // B}
    for id, track in (expected | {"negate_1": ~said.match(A)}).items():
        assert space.tracks[id] == track
    assert space.tracks["recall_1"].value == score(long, A)["recall"]


def test_a_pattern_leaves_derived_tracks_to_follow_their_inputs(space):
    for command in DERIVED:
        space.run(command)
    for command, cutoff in (("% 0.3", 0.3), ("3 0.7", 0.7), ("% 0.4", 0.4)):
        space.run(f"threshold {command}")
        assert_derived_at(space, cutoff)


def test_a_derived_track_keeps_a_threshold_of_its_own(space):
    space.run("filter 3 duration>3")
    space.run("threshold filter_1 0.8")
    for names in ("3", "%"):
        assert "filter_1 keeps its own" in space.run(f"threshold {names} 0.3").message
        assert space.tracks["filter_1"].intervals() == [(0, 2)]
    assert Workspace(space.tracks).tracks["filter_1"].cutoff == 0.8


def test_derived_tracks_still_follow_in_a_reopened_bundle(space, tmp_path):
    for command in (*DERIVED, "rename 3 model", "order negate_1 recall_1", "hide 1"):
        space.run(command)
    save(space.tracks, path := tmp_path / "all.json.gz")
    reopened = Workspace(open_tracks(path))
    reopened.run("threshold model 0.3")
    assert_derived_at(reopened, 0.3)
    assert_derived_at(Workspace(open_tracks(path, threshold=0.3)), 0.3)

    namesake = Track.of([(1, 3)], id="model", score=[0.4])
    beside = Workspace(open_tracks(namesake, path))
    beside.run("threshold model_2 0.3")
    assert_derived_at(beside, 0.3)

    _, orphan = Workspace([namesake, space.tracks["filter_1"]]).rows
    assert orphan.frozen and orphan.track == C.filter("duration>1")


def test_a_track_is_paired_only_with_the_labels_of_its_class():
    def track(name, source, **scores):
        return replace(Track.of([(0, 1)], id=f"{name}@{source}", **scores), name=name)

    said = [track(name, "model", score=[1]) for name in ("walk", "Sit", "run")]
    space = Workspace([*said, track("walk", "labels"), track("sit", "labels")])
    for command in ("filter 2 duration>1", "negate filter_1", "union 1 2"):
        space.run(command)
    found = {row.track.id: own.track.id for row in space.rows if (own := space.reference_for(row))}
    sitting = dict.fromkeys(["Sit@model", "filter_1", "negate_1"], "sit@labels")
    assert found == {"walk@model": "walk@labels"} | sitting


def test_help_lists_the_commands_or_explains_one(space):
    assert "union, intersection" in space.run("help").message
    assert space.run("help Rename").message == "rename A NAME"


def test_order_lifts_the_best_matches_and_remembers_the_last_ones():
    events = {"idle": (90, 99), "long": (0, 30), "down": (50, 53), "near": (9, 12), "up": (10, 12)}
    space = Workspace([Track.of([event], id=name) for name, event in events.items()])
    space.run("hide near")
    space.run("order", Cursor(11, key=space.rows[-1].key))
    assert shown(space) == ["up", "near", "long", "idle", "down"]
    space.run("order", Cursor(49.8, tolerance=0.5))
    assert shown(space) == ["down", "up", "near", "long", "idle"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("union 1 wlak", "Unknown track 'wlak'. Did you mean walk"),
        ("union 1 9", "no track 9; 4 are shown"),
        ("hide 1 %run", "No track fits '%run'"),
        ("unoin 1 2", "Did you mean union"),
        ("errors %", "takes 2 tracks, not 4"),
        ("errors", "Write it like: errors A B"),
        ("union (1 | 2", "stops short"),
        ("union 1 $", "character 9"),
        ("1-2", "spaces around the minus"),
        ("threshold 3 1 0.2", "walk@labels has no scores"),
        ("threshold 3 high", "must be a number"),
        ("threshold 3 nan", "must be a number"),
        ("rename 1 slow-walking", "already a track"),
        ("rename 1 7", "position"),
        ("remove 1", "Only derived tracks"),
        ("color 1 red", "#rrggbb"),
        ("negate (hide 1)", "gives no track"),
        ("roc 1 2", "no scores"),
        ("order", "Click a moment"),
        ("__import__('os').getcwd()", "goes wrong"),
        ("!" * 500 + "1", "at most"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(space, command, message):
    space.run("negate 1")
    before = [(row.track.id, row.track.cutoff, row.visible) for row in space.rows]
    with pytest.raises(VizbenchError, match=message):
        space.run(command)
    assert [(row.track.id, row.track.cutoff, row.visible) for row in space.rows] == before


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("thr", "threshold"),
        ("threshold sl", "threshold SleepingJohn1.0"),
        ("precision ", "precision SleepingJohn1.0"),
        ("errors (negate 1) (uni", "errors (negate 1) (union"),
        ("union walk@labels wal", "union walk@labels slow-walking"),
        ("filter 2 angle>1&du", "filter 2 angle>1&duration"),
    ],
)
def test_completion_suits_the_command(space, typed, first):
    assert complete(space, typed)[0]["text"] == first
