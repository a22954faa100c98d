"""The one reader of answers in words, and the files that hold them."""

import csv
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vizbench import Labels, VizbenchError
from vizbench.files.answers import answer_in, answers_for, read_answer_table

COUNT = Labels.of(range(300))
TASKS = {
    "count": (COUNT, "How many edges are on the path between the two highlighted nodes?"),
    "percent": (Labels.percentages(range(15, 90)), "What percentage is the smaller of the two?"),
    "share": (Labels.real(-1, 1), "How strong is the correlation?"),
    "cell": (Labels.cells(8), "Which cell is it?"),
    "yes": (Labels.of(["yes", "no"]), "Is there an edge between the two highlighted nodes?"),
    "which": (Labels.of(["first", "second"]), "Which of the two nodes has more edges?"),
    "letter": (Labels.of(["A", "B"]), "Which of the marked values is larger?"),
    "level": (Labels.of(["high", "very high", "not_sure"]), ""),
}
REPLIES = {
    "count": {
        37: [
            "37",
            " 37.",
            "There are 37 nodes.",
            "**37**",
            "__37__",
            "`37`",
            "## Answer\n\n37",
            "about 37",
            "~37",
            "３７",
            "Thirty-seven.",
            "I count thirty seven nodes",
            "It has 37 nodes. Yes, 37.",
            "I see 20 on the left and 17 on the right. The answer is 37.",
            "20 on the left and 17 on the right, so 37 in total.",
            "Left: 20\nRight: 17\nTotal: 20 + 17 = 37",
            "Left: 20\nRight: 17\n\n37",
            "37\n\nI counted 20 on the left and 17 on the right.",
            "With 20 left and 17 right, the graph has **37** nodes.",
            "1. Count the left: 20\n2. Count the right: 17\n\n**Answer:** 37",
            "1. Look at the picture.\n2. Count the dots.\nThere are 37.",
            "<think>Maybe 30, or 41. The answer is 12?</think>\n37",
            "12, 13...</think>There are 37.",
            "20 and 17 give $\\boxed{37}$.",
            "First 20, then 17. <answer>37</answer>",
            '```json\n{"answer": 37, "confidence": 0.9}\n```',
            "The answer is 36. Wait, I missed one. The answer is 37.",
            "Answer: 30 at first sight.\nFinal answer: 37",
            "It is not 36 but 37.",
            "The answer is 37 (20 + 17).",
            "The top has 12, the bottom 25. There are 37 in total.",
            "The top has 12 edges. The bottom has 25 edges.\n\nThere are 37 edges.",
            "I can't be sure, but I count 37.",
            "I am 90% sure that it is 37.",
            "37, because there are 20 on the left and 17 on the right.",
        ],
        3: ["There are three edges between the two highlighted nodes.", "Via node 5: 3 edges."],
        1: ["One.", "There is one edge."],
        0: ["zero", "There are no edges."],
        112: ["one hundred and twelve", "a hundred twelve"],
        1234: ["There are 1,234 edges.", "1,234", "one thousand two hundred thirty-four"],
        None: [
            "",
            "None",
            "I cannot tell.",
            "I cannot count beyond 10.",
            "37 or 38",
            "37, 38",
            "37. Or maybe 38.",
            "**37** or 38",
            "30-40",
            "30–40 nodes",
            "between thirty and forty",
            "thirty forty",
            "3/4",
            "12\n13\n14",
            "37 nodes and 52 edges",
            "The answer is 3 or 4.",
            "Answer: 3\nAnswer: 4",
            "The answer is 3 (or 4).",
            "The top has 12 edges. The bottom has 25 edges.",
            "There are 12 edges. There are 25 edges.",
            "There are 12 edges. There are 25 nodes.",
            "\\boxed{3} or \\boxed{4}",
            "more than 50",
            "50+",
            "two dozen",
            "It is not 37.",
            "<think>I count 37",
            "As GPT-4, I see no picture.",
            "No one could count the two of them.",
            "Error 429: too many requests",
            "It is 1e99.",
            "version 1.2.3",
        ],
    },
    "percent": {
        45: [
            "45%",
            "45 %",
            "forty-five percent",
            "The smaller one is about 45 per cent of the larger.",
            "0.45, that is 45%",
            "The bars are 27 and 60 high.\n$\\frac{27}{60} \\times 100 = 45\\%$",
        ],
        45.5: ["45.5%", "45,5 %", "forty-five point five"],
        None: ["40% to 50%", "40-50%", "45%-50%"],
    },
    "share": {0.45: ["45%", "r = .45"], -0.3: ["It is −0.3.", "minus 0.3", "- about -0.3"]},
    "cell": {29: ["Cell 29 (row 3, column 5)."], None: ["Row 3, column 5."]},
    "yes": {
        "yes": ["Yes.", "**YES**", "Yes, there is no gap.", "There is an edge between them."],
        "no": [
            "No, there is not.",
            "There is no direct edge.",
            "No edge.",
            "There isn't an edge",
            "The answer is no",
        ],
        None: ["I have no idea.", "yes or no", "There is no image.", "Not sure", "nobody's eyes"],
    },
    "which": {
        "first": [
            "The first node has more edges than the second.",
            "The first has 5 and the second 3. Therefore, the first.",
        ],
        None: [
            "The first node has fewer edges.",
            "The first does not.",
            "first and second",
            "First, I need a clearer picture.",
        ],
    },
    "letter": {
        "A": ["a", "(A)", "A is larger than B.", "The answer is A."],
        "B": ["A closer look shows that it is B.", "B is a bit larger."],
        None: ["A is smaller.", "It is a tie."],
    },
    "level": {"very high": ["It is very high."], "not_sure": ["I am not sure."]},
}


@pytest.mark.parametrize("task", REPLIES)
def test_replies_are_read_as_a_reader_would(task):
    expected = {reply: answer for answer, replies in REPLIES[task].items() for reply in replies}
    assert {reply: answer_in(reply, *TASKS[task]) for reply in expected} == expected


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(0, 999), st.integers(0, 999), st.text(max_size=40))
def test_two_numbers_are_never_guessed_between_and_no_text_raises(one, other, text):
    for joint in (" or ", " to ", ", ", "\n", " and "):
        assert answer_in(f"{one}{joint}{other}", COUNT) == (one if one == other else None)
    for labels, question in TASKS.values():
        answer = answer_in(text, labels, question)
        assert answer is None or isinstance(answer, float) or answer in labels.values


def test_csv_and_json_lines_give_the_same_answers(tmp_path):
    said = {"a": "# Count\n\n- left: 20\n- right: 17\n\n**37**", "b": 1.234, "c": None, "d": 120}
    rows = [{"ID": name, "prediction": answer, "tokens": 9} for name, answer in said.items()]
    (tmp_path / "p.jsonl").write_text("\ufeff" + "\r\n\r\n".join(map(json.dumps, rows[::-1])))
    with (tmp_path / "p.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "prediction"), *(said | {"b": "1.2340"}).items()])
    for name in ("p.jsonl", "p.csv"):
        table = read_answer_table(tmp_path / name)
        assert answers_for(table, "test", [*said], COUNT) == [37, 1.234, None, 120]
    with pytest.raises(VizbenchError, match="It has the first: add --items 4"):
        answers_for(table, "test", [*said, "e"], COUNT)


@pytest.mark.parametrize(
    ("line", "cause"),
    [('{"id": "b", "pre', "no JSON object"), ("[1]", "no JSON"), ('{"id": "b"}', "'prediction'")],
)
def test_a_bad_json_line_is_named(tmp_path, line, cause):
    (tmp_path / "p.jsonl").write_text(f'{{"id": "a", "prediction": 1}}\n{line}\n')
    with pytest.raises(VizbenchError, match=f"line 2: .*{cause}"):
        read_answer_table(tmp_path / "p.jsonl")
