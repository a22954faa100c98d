"""What Raven, BORIS and ELAN save, and tables whose columns could be misread."""

import pytest

from vizbench.core.errors import VizbenchError
from vizbench.tracks import evaluate, open_tracks

PLAIN = "start,end,label\n1.5,4,sing\n3,9,fly\n"
RAVEN = (
    "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tPeak Amp\t{}\n"
    "1\tWaveform 1\t1\t1.5\t4\t200\t0.2\t{}\n1\tSpectrogram 1\t1\t1.5\t4\t200\t0.2\t{}\n"
    "2\tSpectrogram 1\t1\t3\t9\t200\t0.9\t{}\n"
)


def raven(title, first="sing", second="fly"):
    return RAVEN.format(title, first, first, second)


@pytest.fixture
def score(tmp_path):
    def run(reference, predicted=PLAIN, **options):
        files = {"reference": tmp_path / "truth.txt", "predicted": tmp_path / "model.txt"}
        files["reference"].write_text(reference)
        files["predicted"].write_text(predicted)
        return evaluate(**files, **options).metrics

    return run


@pytest.mark.parametrize(
    "text",
    [
        raven("Call type"),
        raven("Annotation\tSpecies", "\tsing", "\tfly"),
        "Observation id\to1\n\nTime offset (s)\t0.0\n\n"
        "Time\tTotal length\tSubject\tBehavior\tStatus\n"
        "1.500\t60.000\tjay\tsing\tSTART\n3.000\t60.000\tjay\tfly\tSTART\n"
        "4.000\t60.000\tjay\tsing\tSTOP\n9.000\t60.000\tjay\tfly\tSTOP\n",
        "Observation id,Source,Subject,Behavior,Behavioral category,Behavior type,Time\n"
        "o1,a.mp4,jay,sing,,START,1.500\no1,a.mp4,tit,sing,,START,2.000\n"
        "o1,a.mp4,jay,sing,,STOP,2.500\no1,a.mp4,tit,fly,,START,3.000\n"
        "o1,a.mp4,tit,sing,,STOP,4.000\no1,a.mp4,tit,fly,,STOP,9.000\n",
        "Observation id,Behavior,Behavior type,Start (s),Stop (s),Duration (s),Image index start\n"
        "o1,sing,STATE,1.500,4.000,2.500,NA\no1,fly,STATE,3.000,9.000,6.000,NA\n",
        "calls\t\t00:00:01.500\t1.5\t00:00:04.000\t4.0\t00:00:02.500\t2.5\tsing\n"
        "moves\t\t00:00:03.000\t3.0\t00:00:09.000\t9.0\t00:00:06.000\t6.0\tfly\n",
        "calls\tjay\t1500\t4000\t2500\tsing\tjay.eaf\nmoves\tjay\t3000\t9000\t6000\tfly\tjay.eaf\n",
        "calls\t\t1.5\t4.0\tsing\nmoves\t\t3.0\t9.0\tfly\n",
        "0,1,2\n1.5,4,sing\n3,9,fly\n",
        ",0,1,2\n0,1.5,4,sing\n1,3,9,fly\n",
        '"V1","V2","V3"\n1.5,4,"sing"\n3,9,"fly"\n',
    ],
)
def test_exports_hold_the_same_events(score, text):
    assert score(text)["f1"] == 1


def test_raven_counts_from_the_start_of_each_sound_file(score):
    text = "Begin Time (s)\tEnd Time (s)\tBegin File\tFile Offset (s)\tSpecies\n"
    text += "2\t3\ta.wav\t2\tjay\n61\t64\tb.wav\t1\tjay\n"
    assert score(text, "file,start,end,label\na.wav,2,3,jay\nb.wav,1,4,jay\n")["f1"] == 1


def test_a_point_event_is_an_instant(tmp_path):
    (path := tmp_path / "a.csv").write_text("Time,Behavior,Status\n1,peck,POINT\n5,peck,POINT\n")
    (pecks,) = open_tracks(path)
    assert len(pecks) == 2 and pecks.duration < 1e-6


@pytest.mark.parametrize(
    ("text", "title"),
    [
        (raven("Sound"), "Sound"),
        (raven("Kind", "7", "2"), "Kind"),
        ("start,end,category,behavior\n1.5,4,voice,sing\n3,9,move,fly\n", "behavior"),
        ("start,end,loudness,what\n1.5,4,0.7,sing\n3,9,0.8,fly\n", "what"),
    ],
)
def test_the_label_column_is_asked_for_and_can_be_named(score, text, title):
    with pytest.raises(VizbenchError, match=f"Which column.*{title}.*--column"):
        score(text, text)
    assert score(text, text, columns={"label": title})["f1"] == 1
    assert score(text, "start,end\n1.5,9\n", columns={"label": ""})["f1"] == 1


def test_columns_by_title_and_by_number(cli, tmp_path):
    (truth := tmp_path / "a.csv").write_text("in,out,what\n0,2,sing\n")
    (model := tmp_path / "b.csv").write_text("17,sing,1,2\n")
    names = ["start=in", "end=out", "label=what", "label=2", "start=3", "end=4"]
    command = ["tracks", "eval", "--reference", truth, "--predicted", model]
    command += [word for name in names for word in ("--column", name)]
    assert cli(*command, "--json").json["metrics"]["recall"] == 0.5
    assert "Did you mean what" in cli(*command, "--column", "label=waht", code=2).err
    bundled = cli("tracks", "bundle", truth, *command[6:12], "--out", tmp_path / "b.gz", "--json")
    assert bundled.json["tracks"][0]["id"] == "sing@a"


@pytest.mark.parametrize(
    ("reference", "predicted", "options", "message"),
    [
        (PLAIN, PLAIN.replace("sing", "1").replace("fly", "2"), {}, "share no label"),
        (PLAIN, "start,end\n1,2\n", {"events": True}, "share no label"),
        ("file,start,end\na.wav,0,1\n", "file,start,end\na,0,1\n", {}, "share no recording"),
        ("file,start,end\na,0,1\n", "file,start,end\nb,0,1\n", {"durations": 9}, "no recording"),
        (
            "start,end\n2024-05-01 10:00,2024-05-01 10:05\n",
            "start,end\n2024-05-01 12:00,2024-05-01 12:05\n",
            {},
            "1.9 hours apart",
        ),
        ("time,label,status\n1,a,START\n", PLAIN, {}, "line 2: this event never stops"),
        ("time,label,status\n1,a,STOP\n", PLAIN, {}, "line 2: this stop has no start"),
        ("time,label,status\n1,a,START\n2,a,STOP\n3,a,STRT\n", PLAIN, {}, "line 4: .* neither"),
        ("", PLAIN, {}, "is empty"),
    ],
)
def test_files_that_do_not_meet_get_no_score(score, reference, predicted, options, message):
    with pytest.raises(VizbenchError, match=message):
        score(reference, predicted, **options)


def test_an_empty_file_of_detections_finds_nothing(score):
    assert score(PLAIN, "")["recall"] == 0
    assert score("file,start,end\na,0,1\nb,0,1\n", "\n")["recall"] == 0
