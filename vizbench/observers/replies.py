"""A run's raw replies, a line of JSON each, written as they arrive."""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

REPLIES = "replies.jsonl"


@dataclass(frozen=True)
class Question:
    id: str
    prompt: str
    png: bytes
    model: str
    """All that settles who answers: the model's spec and version."""

    @cached_property
    def key(self) -> str:
        """By content, so that a reply outlives a change of --items or of the dataset's size."""
        return hashlib.sha256(json.dumps([self.model, self.prompt]).encode() + self.png).hexdigest()


class Reply(BaseModel):
    text: str
    ending: Literal["complete", "cut off", "refused"] = "complete"
    source: str = ""
    """The server that gave it, if one did."""


class ReplyLog:
    """Lines are only ever added, so nothing that was paid for is lost."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / REPLIES
        self.by_key: dict[str, Reply] = {}
        stored = self.path.read_bytes() if self.path.exists() else b""
        for line in stored.splitlines():
            with suppress(ValueError, KeyError, TypeError):  # a kill can leave half a line
                record = json.loads(line)
                self.by_key[record["key"]] = Reply.model_validate(record)
        self._ends_in_half_a_line = bool(stored) and not stored.endswith(b"\n")

    def add(self, question: Question, reply: Reply) -> None:
        asked = {"model": question.model, "prompt": question.prompt, "key": question.key}
        line = json.dumps({"id": question.id, **dict(reply), **asked})
        with self.path.open("a", encoding="utf-8", newline="") as file:
            file.write("\n" * self._ends_in_half_a_line + line + "\n")
            file.flush()
            os.fsync(file.fileno())
        self._ends_in_half_a_line = False
        self.by_key[question.key] = reply
