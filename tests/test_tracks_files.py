import csv
import gzip
import json
import math
from collections import defaultdict
from datetime import UTC, datetime

import numpy as np
import portion
import pytest

from vizbench.core.errors import VizbenchError
from vizbench.tracks import Track, Workspace, bundle, evaluate, open_tracks, save


@pytest.fixture
def saved(tmp_path):
    def write(text, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(text.encode())
        return path

    return write


@pytest.mark.parametrize(
    "text",
    [
        "start,end,label\n0.5,2,walk\n2,3,walk\n61,62.25,walk\n",
        "\ufeffMy study\r\n\r\nOnset (s);Offset (s);Event Label\r\n61;62,25;walk\r\n0,5;3;walk\r\n",
        "label,start_ms,end_ms\nwalk,500,3000\nwalk,61000,62250\n",
        "start,duration,class\n0.5,2.5,walk\n61,1.25,walk\nTotal,3.75,\n",
        "Begin Time - hh:mm:ss.ms\tEnd Time - hh:mm:ss.ms\tAnnotation\n"
        "00:00:00.500\t00:00:03.000\twalk\n00:01:01.000\t00:01:02.250\twalk\n",
        "Begin Time - ss.msec\tEnd Time - ss.msec\tAnnotation\n0.5\t3\twalk\n61\t62.25\twalk\n",
        "Labels\n0.5\t3.0\twalk\n\\\t100.0\t900.0\n61\t62.25\twalk\n",
        "0.5 3 walk\n61 62.25 walk\n",
        "Report\na.wav\tstreet\t0.5\t2.5\twalk\na.wav\tstreet\t1\t3\twalk\n"
        "a.wav\tstreet\t61\t62.25\twalk\n",
        "start,end,label,score\n0,1,walk,0.2\n0.5,2,walk,0.5\n1.5,3,walk,1\n61,62.25,walk,0.7\n",
        "onset,offset,walk,sit\n0,0.5,0.1,0.9\n0.5,3,0.8,0.1\n61,62.25,0.6,\n",
    ],
)
def test_the_same_walks_in_several_spellings(saved, text):
    assert open_tracks(saved(text))["walk"].intervals() == [(0.5, 3), (61, 62.25)]


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("2024-03-14 13:00:00", "2024-03-14T13:00:30.5"),
        ("2024-03-14T14:00:00+01:00", "2024-03-14T13:00:30.500Z"),
        ("3/14/2024 1:00 PM", "3/14/2024 1:00:30.5 PM"),
        ("14.03.2024 13:00", "14.03.2024 13:00:30,5"),
        ("14-Mar-24 13:00 UTC", "14-Mar-24 08:00:30.5 -05:00"),
        ("1710421200", "1710421230.5"),
    ],
)
def test_timestamps(saved, start, end):
    (track,) = open_tracks(saved(f"start;end\n{start};{end}\n"))
    moment = datetime(2024, 3, 14, 13, tzinfo=UTC).timestamp()
    assert (track.intervals(), len(~track)) == ([(moment, moment + 30.5)], 0)


def test_frames_last_until_the_next_but_not_across_a_break(saved):
    path = saved("time,label\n0,sit\n1.01,sit\n2,walk\n3,walk\n4,walk\n60,walk\n")
    assert open_tracks(path)["sit"].intervals() == [(0, 2)]
    assert open_tracks(path)["walk"].intervals() == [(2, 5), (60, 61)]
    assert open_tracks(path, window=3)["walk"].intervals() == [(2, 7), (60, 63)]


def test_like_neighbours_merge(saved):
    path = saved("start,end,score\n0,1,0.71\n1,2,0.71\n2,3,0.78\n3.2,4,0.7\n5,6,0.7\n")
    sizes = [
        len(open_tracks(path, **how).tracks[0].blocks)
        for how in ({}, {"score_step": 0.1}, {"score_step": 0.1, "gap": 0.2})
    ]
    assert sizes == [4, 3, 2]


def test_recordings_stay_apart(saved):
    path = saved("file,start,end\na,0,5\nb,0,2\nb,3,4\n")
    (track,) = open_tracks(path, gap=0.5)
    assert (len(track), track.intervals("a")) == (3, [(0, 5)])
    assert (~open_tracks(path, durations=6).tracks[0]).intervals("b") == [(2, 3), (4, 6)]


def test_annotators_get_a_track_each_and_a_protocol_one_in_all(saved):
    path = saved("start,end,label,annotator\n0,2,walk,Ann\n2,3,sit,Ann\n3,4,walk,Bo\n", "l.csv")
    assert open_tracks(path).ids == ["sit@l.Ann", "walk@l.Ann", "walk@l.Bo"]
    (steps,) = open_tracks(protocol=path)
    assert (len(steps), steps.filter("label=walk").intervals()) == (3, [(0, 2), (3, 4)])
    with pytest.raises(VizbenchError, match="lines 2 and 3 overlap"):
        open_tracks(protocol=saved("start,end,label\n0,2,a\n1,3,b\n"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("start,end,label\n0,1,a\n\n5,4,a\n", "line 4: the end is 1 s before the start"),
        ("a.wav\t0\t1\tcar\na.wav\t3\t2\tcar\n", "line 2: the end is 1 s before"),
        ("start,label\n0,a\n1,b\n", "no column 'end', only start, label"),
        ("label,end\na,1\n", "no column 'start'"),
        ("x,y,label\n", "needs a header with the columns start and end"),
        ("x,y,label\n0,1,a\n2,3,a\n", "needs a header with the columns start and end"),
        ("1\t2\t3\n", "needs a header"),
        ("start,end\n0,1\n2,soon\n", "line 3: end 'soon' is not a number"),
        ("start,end,score\n0,1,0.5\n1,2,\n", "line 3: score '' is not a number"),
        ("start,end\n1710421200000,1710421201000\n", r"line 2.*name the unit \(ms\)"),
        ("start,end\n01/02/2024 10:00,01/02/2024 11:00\n", "line 2.*its day or its month first"),
        ("start,end\n2024-01-02 10:00Z,2024-01-02 11:00\n", "line 2: end.*time zone"),
        ("file,start,end\na,0,1\n,1,2\n", "line 3: the recording is blank"),
        ("file,start,end\na,0,1\nb,1,2\n", "Give every file a recording column"),
        ("start,end\n2024-01-02 10:00,2024-01-02 11:00\n", "seconds and others timestamps"),
        ("start,end,model\n0,1,a\n0,1,b\n", "several tracks of the class"),
    ],
)
def test_mistakes_get_one_line(cli, saved, text, message):
    good = saved("start,end\n0,1\n", "good.csv")
    with pytest.raises(VizbenchError, match=message):
        evaluate(reference=good, predicted=saved(text))
    failed = cli("tracks", "eval", "--reference", good, "--predicted", saved(text), code=2)
    assert failed.err.count("\n") == 1


def test_eval_counts_by_duration_segment_or_event(cli, saved):
    reference = saved("start,end,label\n0,4,walk\n6,10,sit\n", "reference.csv")
    predicted = saved("start,end,label,score\n1,5.5,walk,0.9\n7,8,sit,0.3\n", "predicted.csv")
    command = ("tracks", "eval", "--reference", reference, "--predicted", predicted)

    def metrics(*options):
        return cli(*command, *options, "--json").json["metrics"]

    auc = (3 * (10.5 + 1.5 / 2) + 1 * 10.5 + 4 * 10.5 / 2) / (8 * 12)
    assert metrics() == pytest.approx(
        {"jaccard": 3 / 9.5, "accuracy": 13.5 / 20, "precision": 3 / 4.5, "recall": 3 / 8}
        | {"f1": 6 / 12.5, "auc": auc}
    )
    assert metrics("--segment", 5)["precision"] == 1 / 2
    assert metrics("--events")["recall"] == 1 / 2
    assert metrics("--events", "--threshold", 0.3)["recall"] == 1
    assert metrics("--durations", 20)["accuracy"] == 33.5 / 40
    assert "walk           0.5455" in cli(*command).out


def test_a_model_that_predicts_nothing_scores_nothing(saved):
    reference = saved("file,start,end,label\na,1,2,walk\nb,0,2,walk\n", "reference.csv")
    metrics = evaluate(reference=reference, predicted=saved("start,end,label\n")).metrics
    assert (metrics["recall"], metrics["accuracy"]) == (0, 1 / 4)


def test_one_table_may_hold_both_labels_and_predictions(saved, capsys):
    both = saved("subject,session,time,label,prediction\n1,1,0,a,a\n1,1,1,a,b\n2,1,2,b,b\n")
    assert evaluate(reference=both, predicted=both).metrics["recall"] == pytest.approx(2 / 3)
    assert "by session alone, not by subject" in capsys.readouterr().err


def test_an_instant_marks_an_event_and_the_segment_that_it_is_inside(saved):
    files = {
        "reference": saved("start,end\n0.5,0.5\n2,2\n4,4\n", "reference.csv"),
        "predicted": saved("start,end\n0,1\n"),
    }
    assert evaluate(**files, segment=1).metrics["accuracy"] == 1
    assert evaluate(**files, events=True).metrics["recall"] == pytest.approx(1 / 3)


def test_labels_that_nearly_agree_are_mentioned(saved, capsys):
    tracks = open_tracks(saved("start,end,label\n0,1,café\n2,3,cafe\u0301\n4,5,Café\n"))
    assert [len(track) for track in tracks] == [1, 2]
    assert "'café' and 'Café' are read as two classes" in capsys.readouterr().err


def test_street_accuracy_is_the_one_that_sed_eval_publishes(cli, shared_data):
    reference, predicted = (
        shared_data / "tracks" / f"street_fold1_{name}.txt" for name in ("reference", "detected")
    )
    files = ("--reference", reference, "--predicted", predicted)
    metrics = cli("tracks", "eval", *files, "--segment", 1, "--json").json["metrics"]
    assert metrics["accuracy"] == pytest.approx(0.84244791666)

    def segments(path):
        rows = [line.split("\t") for line in path.read_text().splitlines()]
        return {
            (row[0], row[-1], second)
            for row in rows
            for second in range(math.floor(float(row[-3])), math.ceil(float(row[-2])))
        }

    true, said = segments(reference), segments(predicted)
    assert metrics["jaccard"] == pytest.approx(len(true & said) / len(true | said))


def test_dcase_durations_agree_with_portion(shared_data):
    folder = shared_data / "tracks"

    def dogs(name):
        found = defaultdict(portion.empty)
        with (folder / name).open() as file:
            for row in csv.DictReader(file, delimiter="\t"):
                if row["event_label"] == "Dog":
                    found[row["filename"]] |= portion.closedopen(
                        float(row["onset"]), float(row["offset"])
                    )
        return found

    def seconds(sets):
        return sum(part.upper - part.lower for parts in sets for part in parts)

    true, said = dogs("dcase2019t4_gt.csv"), dogs("baseline_0.5.csv")
    files = {"reference": folder / "dcase2019t4_gt.csv", "predicted": folder / "baseline_0.5.csv"}
    expected = seconds(true[name] & said[name] for name in said) / seconds(said.values())
    assert evaluate(**files).classes["Dog"]["precision"] == pytest.approx(expected)
    assert evaluate(**files, durations=folder / "dcase2019t4_meta.csv").recordings == 1168


def test_a_bundle_keeps_everything_but_the_files(cli, saved, tmp_path):
    model = saved(
        "file,start,end,label,score,angle,side\n"
        "a,0,2,walk,0.25,,left\na,1,3,walk,0.75,7.5,\nb,0.001,4,walk,0.5,8,<b>\n",
        "model.csv",
    )
    labels, out = saved("file,start,end,label\na,1,2,walk\nc,,,\n"), tmp_path / "all.json.gz"
    commands = ["threshold 1 0.6", "precision 1 2", "hide 2", "color 1 #112233"]
    options = [word for command in commands for word in ("-c", command)]
    cli("tracks", "bundle", model, "--reference", labels, *options, "--out", out)
    model.unlink()

    space = Workspace(open_tracks(out))
    walk, precision = space.tracks["walk@model"], space.tracks["precision_1"]
    assert space.axis.names == ("a", "b", "c")
    assert [(row.visible, row.color) for row in space.rows[:2]] == [
        (True, "#112233"),
        (False, None),
    ]
    assert (walk.cutoff, walk.threshold(0).filter("side='<b>'").intervals("b")) == (
        0.6,
        [(0.001, 4)],
    )
    np.testing.assert_array_equal(walk.blocks.attributes["angle"], [np.nan, 7.5, 8])
    assert (precision.value, precision.fillings.intervals("a")) == (0.5, [(1, 2)])
    assert str(tmp_path) not in gzip.decompress(out.read_bytes()).decode()


def test_only_a_bundle_is_overwritten_and_only_when_asked(saved, tmp_path):
    out, tracks = tmp_path / "a.json.gz", [Track.of([(0, 1)]), Track.of([(2, 3)])]
    save(tracks[:1], out)
    with pytest.raises(VizbenchError, match="--overwrite"):
        save(tracks, out)
    save(tracks, out, overwrite=True)
    assert open_tracks(out).ids == ["track", "track_2"]
    with pytest.raises(VizbenchError, match="Choose another name"):
        save(tracks, saved("start,end\n"), overwrite=True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda stored: stored.update(format_version=2, tracks=1), "format 2.*Upgrade"),
        (lambda stored: stored.update(format="other"), "not a bundle"),
        (lambda stored: stored["tracks"][0]["blocks"].update(lengths=[9]), "beyond the last"),
        (lambda stored: stored["tracks"][0]["blocks"].update(steps=[-1]), "damaged.*steps"),
        (lambda stored: stored["tracks"][0].update(numbers={"score": []}), "differ in length"),
        (lambda stored: stored.update(padding=" " * 2000), "more than the limit"),
    ],
)
def test_a_bad_bundle_is_refused(tmp_path, monkeypatch, change, message):
    monkeypatch.setattr(bundle, "MAX_BYTES", 2000)
    path = tmp_path / "a.json.gz"
    save([Track.of([(0, 1)])], path)
    stored = json.loads(gzip.decompress(path.read_bytes()))
    change(stored)
    path.write_bytes(gzip.compress(json.dumps(stored).encode()))
    with pytest.raises(VizbenchError, match=message):
        open_tracks(path)
    path.write_bytes(path.read_bytes()[:-12])
    with pytest.raises(VizbenchError, match=r"cut short|limit"):
        open_tracks(path)
