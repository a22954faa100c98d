"""What users' code is doing in this process, kept where another process can read it.

A worker that hangs or crashes cannot say why, so it writes each step down before taking it.
"""

import mmap
import struct
from itertools import count
from pathlib import Path
from typing import NamedTuple

LAYOUT = struct.Struct("Q?255p")


class Activity(NamedTuple):
    number: int = 0
    """Tells one step from the next of the same description."""
    has_time_limit: bool = False
    description: str = ""


_numbers = count(1)
_shared: mmap.mmap | None = None
current = Activity()


def begin(description: str, has_time_limit: bool) -> None:
    resume(Activity(next(_numbers), has_time_limit, description))


def resume(activity: Activity) -> None:
    global current
    current = activity
    if _shared:
        LAYOUT.pack_into(_shared, 0, *activity[:2], activity.description.encode(errors="replace"))


def share_in(file: Path) -> None:
    global _shared
    file.write_bytes(bytes(LAYOUT.size))
    with file.open("r+b") as opened:
        _shared = mmap.mmap(opened.fileno(), LAYOUT.size)


def shared_in(file: Path) -> Activity:
    number, has_time_limit, text = LAYOUT.unpack(file.read_bytes().ljust(LAYOUT.size, b"\0"))
    return Activity(number, has_time_limit, text.decode(errors="replace"))
