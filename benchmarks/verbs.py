"""Every verb, through the command and through Python, at three sizes, beside its peer.

    python benchmarks/verbs.py [FEATURE ...] [--sizes small usual large] [--only-command]

It needs the `benchmarks` and `dev` extras, a Unix and git, and prints the tables of
docs/performance.md. Python's time is that of the call, in a process that has imported the function.
"""

import argparse
import os
import shutil
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from cases import FEATURES
from measuring import cost_of, vizbench

SCALES = {"small": 1, "usual": 10, "large": 100}
CALL = """
import time, vizbench
function = vizbench.{function}
print("Calling at", time.time(), flush=True)
function({arguments})
print("Returned at", time.time(), flush=True)
"""


def through_command(case):
    flags = [
        word
        for name, value in case.options.items()
        for word in (f"--{name.replace('_', '-')}", value)
    ]
    words = [*case.verb.split(), *case.arguments, *flags]
    return cost_of("-m", "vizbench", *words, route=case.route, codes=case.codes)


def through_python(case):
    written = [*map(repr, case.arguments), *(f"{k}={v!r}" for k, v in case.options.items())]
    function = case.function or case.verb.replace(" ", ".")
    script = CALL.format(function=function, arguments=case.written or ", ".join(written))
    cost = cost_of("-c", script, route=case.route)
    for output in map(Path, case.outputs):
        shutil.rmtree(output) if output.is_dir() else output.unlink()
    return cost


def peer_seconds(case, size, earlier):
    """A slow peer's time at the large size is on the line through its other two."""
    if case.slow_peer and size == "large" and {"small", "usual"} <= earlier.keys():
        return earlier["usual"] + 10 * (earlier["usual"] - earlier["small"])
    return cost_of(Path(__file__).with_name("peers.py"), *case.peer).seconds


def measure(feature, size, only_command, cells, peers):
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ |= {"VIZBENCH_HOME": f"{scratch}/home", "HF_HOME": f"{scratch}/hub"}
        for case in FEATURES[feature](SCALES[size]):
            name = f"`{case.verb}`{case.variant and ', ' + case.variant}"
            call = "" if only_command else f" / {through_python(case).seconds:.1f}"
            case.reset()
            cost = through_command(case)
            cell = f"{cost.seconds:.1f}{call} s, {cost.megabytes:,.0f} MB"
            if case.peer and not only_command:
                case.reset()
                peers[name][size] = peer_seconds(case, size, peers[name])
                cell += f", **{peers[name][size] / cost.seconds:.1f}×**"
            cells[name].append(cell)
            print(f"{size:<6}{name:<32}{cell}", file=sys.stderr, flush=True)
        os.chdir(Path(scratch).parent)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", nargs="*", help=", ".join(FEATURES))
    parser.add_argument("--sizes", nargs="+", choices=SCALES, default=list(SCALES))
    parser.add_argument("--only-command", action="store_true")
    options = parser.parse_args()
    print(f"`vizbench --help`: {min(vizbench('--help').seconds for _ in range(5)):.2f} s\n")
    print(f"| Verb | {' | '.join(options.sizes).title()} |\n|{'---|' * (len(options.sizes) + 1)}")
    for feature in options.features or FEATURES:
        cells, peers = defaultdict(list), defaultdict(dict)
        for size in options.sizes:
            measure(feature, size, options.only_command, cells, peers)
        for name, row in cells.items():
            print(f"| {name} | {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
