"""Timing calls, and whole commands with their peak memory."""

import os
import re
import signal
import subprocess
import sys
import time
from typing import NamedTuple
from urllib.request import ProxyHandler, build_opener

# Linux counts the memory of a process's parent as its first peak, so a small one starts it.
LAUNCHER = """
import os, signal, subprocess, sys
process = subprocess.Popen([sys.executable, *sys.argv[1:]])
signal.signal(signal.SIGINT, lambda *_: process.send_signal(signal.SIGINT))
_, status, usage = os.wait4(process.pid, 0)
print("\\nPeak", usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""
MARK = re.compile(r"^(Calling at|Returned at|Peak) ([\d.]+)$", re.MULTILINE)


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the largest process."""


def timed(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start, result


def cost_of(*command, route=None, codes=(0,)):
    """A viewer is timed until it has answered `route`, and a script between the marks it prints."""
    start, answered, log = time.time(), None, ""
    launch = [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)]
    with subprocess.Popen(launch, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        for line in map(os.fsdecode, process.stdout):
            log += line
            if route and (address := re.search(r"http://127\.0\.0\.1:\d+", line)):
                build_opener(ProxyHandler({})).open(address[0] + route).read()
                answered = time.time()
                process.send_signal(signal.SIGINT)
    if process.returncode not in codes:
        sys.exit(log)
    marks = {name: float(value) for name, value in MARK.findall(log)}
    end = answered or marks.get("Returned at", time.time())
    return Cost(end - marks.get("Calling at", start), marks["Peak"] / 1024)


def vizbench(*arguments):
    return cost_of("-m", "vizbench", *arguments)
