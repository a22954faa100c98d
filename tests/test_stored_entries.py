"""Entries of format 2 and stored replies open whole. The samples are never written again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import vizbench
from vizbench.observers.replies import Question, ReplyLog

STORED = Path(__file__).parent / "stored"


def test_stored_entries_of_format_2_check_and_meet_on_the_short_track(tmp_path, monkeypatch):
    folder = shutil.copytree(STORED / "board-2", tmp_path / "stored")
    monkeypatch.setenv("VIZBENCH_SUITE", str(folder / "suite"))
    site = vizbench.build_leaderboard(folder / "board", out=tmp_path / "site")
    rows = json.loads(site.with_name("leaderboard.json").read_bytes())["rows"]
    assert [(row["name"], row["items"], row["rank"], row["unreadable"]) for row in rows] == [
        ("always 60", 2025, 1, 102),
        ("always 60", 60, 1, 3),
        ("SmolVLM-256M-Instruct", 60, 2, 0),
    ]
    labels = np.array(json.loads((folder / "suite" / "node-count.labels.json").read_bytes()))
    errors = abs(labels - 60)
    errors[::20] += 40  # an unreadable answer is as far off as 20 or 100
    assert [row["score"] for row in rows] == pytest.approx(
        [errors.mean(), errors[:60].mean(), 54.1666667]
    )
    assert "--model vlm:HuggingFaceTB/SmolVLM-256M-Instruct --items 60" in rows[2]["command"]


def test_a_stored_reply_is_still_found_by_its_question():
    folder = STORED / "replies-1"
    line = json.loads((folder / "replies.jsonl").read_bytes())
    asked = Question("", line["prompt"], (folder / "picture.png").read_bytes(), line["model"])
    assert ReplyLog(folder).by_key[asked.key].text == " The graph has 10 nodes."
