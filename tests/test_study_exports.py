"""Responses as Qualtrics, jsPsych and reVISit save them."""

import pytest
from test_study_responses import HEADER
from test_study_responses import analyze as analyze

from vizbench import VizbenchError, study

QUALTRICS = [
    "StartDate,Status,IPAddress,Finished,ResponseId,condition,truth,Q1",
    'Start Date,Response Type,IP Address,Finished,Response ID,condition,truth,"Which is\nlarger?"',
    ",".join(['"{""ImportId"":""x"",""timeZone"":""Z""}"'] * 8),
    "2025-01-01,IP Address,192.0.2.1,True,R_1,bars,A,A",
    "2025-01-02,IP Address,192.0.2.2,True,R_2,bars,B,A",
    "2025-01-02,IP Address,192.0.2.3,True,R_3,pie,B,B",
    "2025-01-03,IP Address,192.0.2.4,False,R_4,pie,B,",
    "2025-01-03,Survey Preview,,True,R_5,pie,A,B",
]
REVISIT = [
    "participantId,trialId,responseId,status,percentComplete,answer,correctAnswer,duration,"
    "cleanedDuration",
    *(
        f"{who},trial_bars_{item * 16},{rest}"
        for who, item, rest in [
            ("keen", "a", "answer,completed,100.00,1,1,800,800"),
            ("keen", "b", ",completed,100.00,,,30000,-1"),
            ("declined", "a", ",completed,8.33,,,,-1"),
            ("declined", "b", ",completed,8.33,,,,-1"),
            ("left", "b", "answer,in progress,50.00,2,2,900,900"),
            ("left", "a", ",in progress,50.00,,,,-1"),
        ]
    ),
]


@pytest.mark.parametrize("deleted", [(), (1,), (2,), (1, 2)])
def test_qualtrics(analyze, deleted):
    lines = [line for number, line in enumerate(QUALTRICS) if number not in deleted]
    found = analyze(*lines, columns={"answer": "Q1"})
    assert found.accuracy == {"bars": 0.5, "pie": 1}
    assert "R_5" in found.remarks[0] and "R_4" in found.remarks[1]
    assert {row["parameter"] for row in found.conditions} == {"label"}
    with pytest.raises(VizbenchError, match="--column answer=TITLE"):
        analyze(*lines)


def test_jspsych_screens_are_no_trials(analyze):
    found = analyze(
        "rt,stimulus,response,trial_type,time_elapsed,subject_id,condition,correct_response,correct",
        f"2100,<p>{'Welcome! ' * 20000}</p>,a,html-keyboard-response,2100,p,bars,,",
        "null,+,null,html-keyboard-response,2600,p,bars,,",
        "500,a.png,f,image-keyboard-response,3100,p,bars,f,true",
        "null,b.png,null,image-keyboard-response,9100,p,bars,j,false",
    )
    assert found.accuracy == {"bars": 0.5} and "2 screens" in found.remarks[0]
    assert (found.techniques[-1]["mean"], found.time_unit) == (0.5, "s")
    assert {row["parameter"] for row in found.conditions} == {"label"}


def test_a_row_with_neither_answer_nor_truth_is_no_trial(analyze):
    found = analyze(f"{HEADER},item", "p,a,,,cross", "p,a,1,1,x", "q,a,,,x")
    assert (found.accuracy, found.participants) == ({"a": 0.5}, {"a": 2})


@pytest.mark.parametrize("columns", [9, 8, 7])
def test_revisit_trials_that_were_never_seen_do_not_count(analyze, columns):
    lines = [",".join(line.split(",")[:columns]) for line in REVISIT]
    found = analyze(*lines, include_unfinished=True)
    assert (found.accuracy, found.participants) == ({"bars": 0.75}, {"bars": 2})
    assert found.remarks[0] == "Left out as having seen no trial: declined."


def test_the_downloads_of_revisit_itself(shared_data):
    folder = shared_data / "revisit" / "downloads"
    consent = study.analyze(folder / "consent-study_all_tidy.csv")
    assert consent.accuracy == {"matrix": 0.5, "node-link": 0}
    everyone = study.analyze(
        folder / "grid-study_with-unfinished_tidy.csv", include_unfinished=True
    )
    assert everyone.accuracy == study.analyze(folder / "grid-study_3-finished_tidy.csv").accuracy


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        (["p,a,left,f", "p,a,right,j"], {}, r"answers \(f, j\) and the truths .* share no value"),
        (["p,a,50,half", "p,a,25,quarter"], {"task": "ratio"}, "share no value"),
        (["p,a,1,", "p,a,2,"], {}, "share no value"),
        (["Who,Chart,Key,Which?", "p,a,1,1", "q,a,1,2"], {}, "line 2: .* second header"),
        (["p,a,1,1"], {"columns": {"answer": "anwser"}}, "Did you mean answer"),
    ],
)
def test_what_could_only_be_misread_gets_no_score(analyze, lines, options, message):
    with pytest.raises(VizbenchError, match=message):
        analyze(HEADER, *lines, **options)


def test_a_json_download_is_sent_to_the_tidy_csv(cli, tmp_path):
    (path := tmp_path / "study_all.json").write_text('[{"participantId": "p", "answers": {}}]')
    assert "tidy CSV" in cli("study", "analyze", path, code=2).err


def test_a_corrected_p_is_called_so(analyze):
    lines = [f"p{n},{t},1,{1 + (t == 'c')}" for n in range(12) for t in "abc"]
    found = analyze(HEADER, *lines)
    pair = next(row for row in found.contrasts if row["significant"])
    assert pair["corrected_p"] == pytest.approx(3 * pair["paired_p"])
    assert f"signed-rank test, Holm-corrected p = {pair['corrected_p']:.2g}" in str(found)
