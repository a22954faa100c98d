"""How soon `glance` gives a verdict, through the command and Python, and beside `small-cnn`.

python benchmarks/observers.py [nine] [sooner]
"""

import sys
import tempfile
import threading
from pathlib import Path

import psutil
from measuring import cost_of
from measuring import vizbench as command

NINE = ["points", "bars", "lines", "areas", "parallel", "radar"]
NINE += ["points:radius=2", "lines:width=3", "bars:stacked=true"]
TWO = ["-t", "bars-adjacent", "-t", "stacked-unaligned"]
IN_PYTHON = """
import sys, time, vizbench
print("Calling at", time.time())
vizbench.compare("ratio", models="glance", seed=5, out=sys.argv[1])
print("Returned at", time.time())
"""


def with_total_memory(measure):
    """The seconds, and the peak megabytes of all processes together."""
    peak, ended = [0], threading.Event()

    def watch():
        while not ended.wait(0.25):
            children = psutil.Process().children(recursive=True)
            sizes = [
                child.as_dict(["memory_info"])["memory_info"]
                for child in children
                if child.is_running()
            ]
            peak.append(sum(size.rss for size in sizes if size))

    threading.Thread(target=watch, daemon=True).start()
    seconds = measure().seconds
    ended.set()
    return f"{seconds:.1f} s, {max(peak) / 2**20:,.0f} MB in all processes"


def nine(scratch):
    techniques = [word for spec in NINE for word in ("-t", spec)]
    arguments = ["compare", "correlation", *techniques, "--model", "glance", "--seed", 5]
    print(
        "Nine techniques:", with_total_memory(lambda: command(*arguments, "--out", scratch / "9"))
    )
    print(
        "ratio's six, in Python:",
        with_total_memory(lambda: cost_of("-c", IN_PYTHON, scratch / "6")),
    )


def sooner(scratch):
    seconds = {}
    for model in ("glance", "small-cnn"):
        arguments = ["compare", "ratio", *TWO, "--model", model, "--seed", 5]
        seconds[model] = command(*arguments, "--out", scratch / model).seconds
    print(
        f"Two: glance {seconds['glance']:.1f} s, small-cnn {seconds['small-cnn']:.0f} s; "
        f"{seconds['small-cnn'] / seconds['glance']:.1f}× sooner"
    )


if __name__ == "__main__":
    parts = {"nine": nine, "sooner": sooner}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))
