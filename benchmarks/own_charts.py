"""A user's Altair or matplotlib function: `generate` against a process pool that saves each chart.

    python benchmarks/own_charts.py [altair] [matplotlib] [memory] [--size N]

Both are whole commands on the same cores, with the same function and the same instances. The pool
only saves PNG files, while `generate` also samples, checks, audits and writes a dataset.
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

TASK = "compare-means"
MEMORY_SIZES = (2010, 20_010)


def with_altair(table):
    import altair as alt

    chart = alt.Chart(table, width=150, height=190).mark_point()
    return chart.encode(x="other", y="value", color="category")


def with_matplotlib(table):
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(figsize=(2.56, 2.56))
    axes.scatter(
        table["other"], table["value"], c=np.unique(table["category"], return_inverse=True)[1]
    )
    axes.set(xlabel="other", ylabel="value")
    return figure


def save(library, folder, numbered):
    path = folder / f"{numbered[0]}.png"
    if library == "altair":
        with_altair(numbered[1]).save(path)
    else:
        import matplotlib.pyplot as plt

        figure = with_matplotlib(numbered[1])
        figure.savefig(path)
        plt.close(figure)


def save_all(library, scratch, cores):
    import pandas as pd

    with ProcessPoolExecutor(cores) as pool:
        tables = enumerate(pd.read_pickle(scratch / "tables.pickle"))
        list(pool.map(partial(save, library, scratch), tables, chunksize=25))


def generate(library, size, out):
    from measuring import vizbench

    return vizbench(
        "generate", TASK, "-t", f"{__file__}:with_{library}", "--size", size, "--out", out
    )


def speed(library, size, scratch):
    import pandas as pd
    from measuring import cost_of

    from vizbench.execution.workers import worker_count
    from vizbench.store.dataset import Dataset

    ours, cores = generate(library, size, scratch / "data"), worker_count(None)
    tables = list(Dataset.open(scratch / "data").instances())
    pd.to_pickle(tables, scratch / "tables.pickle")
    pool = cost_of(__file__, library, "--pool-in", scratch, "--cores", cores)
    print(
        f"{len(tables):,} {library} charts on {cores} cores: {ours.seconds:.1f} s, the pool "
        f"{pool.seconds:.1f} s, so {pool.seconds / ours.seconds:.2f}×; {ours.megabytes:.0f} MB"
    )


def memory(library, scratch):
    for size in MEMORY_SIZES:
        peak = generate(library, size, scratch / str(size)).megabytes
        print(f"{size:,} {library} charts: {peak:.0f} MB in the largest process")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=["altair", "matplotlib", "memory"])
    parser.add_argument("--size", type=int, default=10_020)
    parser.add_argument("--pool-in", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--cores", type=int, help=argparse.SUPPRESS)
    asked = parser.parse_args()
    for part in asked.parts:
        with tempfile.TemporaryDirectory() as folder:
            if asked.pool_in:
                save_all(part, asked.pool_in, asked.cores)
            elif part == "memory":
                for library in ("matplotlib", "altair"):
                    memory(library, Path(folder, library))
            else:
                speed(part, asked.size, Path(folder))
