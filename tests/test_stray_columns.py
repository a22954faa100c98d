"""Columns and answers that must not pass for data."""

import pytest

from vizbench import Labels, VizbenchError
from vizbench.files.answers import answers_for, read_answer_table
from vizbench.sets.reading import read_items


def test_row_numbers_and_ids_are_no_features(tmp_path, capsys):
    (path := tmp_path / "m.csv").write_text("Unnamed: 0,member,player_id,mid\n0,a,71,2\n1,b,9,3\n")
    assert read_items(path, "member").features == {"a": [2], "b": [3]}
    assert "player_id" in capsys.readouterr().err


def test_predictions_that_are_all_unreadable_get_no_score(tmp_path):
    (path := tmp_path / "p.csv").write_text("id,prediction\na,many\nb,few\n")
    with pytest.raises(VizbenchError, match=r"No prediction .* it has 'few', 'many'"):
        answers_for(read_answer_table(path), "test", ["a", "b"], Labels.of(range(5)))
