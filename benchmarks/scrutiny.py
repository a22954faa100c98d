"""Whether `scrutiny` can do the tasks, and how much sooner than a stock resnet18 loop.

    python benchmarks/scrutiny.py [--only WORD] [--seeds N] [--device D] [--no-stock] [--out DIR]

Runs take one thread each, in turn. The stock loop is given five times as long as `scrutiny` took,
and the same pictures, practice aside. Exits with 1 if a target is missed.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import timm
import torch
from measuring import timed
from peers import loader

import vizbench
from vizbench.training.devices import choose_hardware

TARGETS = {
    ("shortest-path", "node-link"): 0.8,
    ("adjacent", "matrix"): 0.95,
    ("adjacent", "node-link"): 0.9,
    ("common-neighbors", "matrix"): 0.6,
    ("common-neighbors", "node-link"): 0.6,
}
WITHOUT_EDGES, GAIN_FROM_EDGES = "no-edges=node-link:edge_color=white", 0.1
TIMES_SOONER, STOCK_CHECKS, STOCK_ITEMS = 5, 5, 640


def stock_accuracy(data, config, device, seconds):
    """The best validation accuracy of resnet18 under `datasets`, a `DataLoader` and AdamW."""
    hardware = choose_hardware(device, 1)
    values = list(data.manifest.task.labels.values)
    torch.manual_seed(0)
    model = timm.create_model("resnet18", in_chans=1, num_classes=len(values)).to(hardware.device)
    optimizer = torch.optim.AdamW(model.parameters())

    def answered(batch):
        labels = [values.index(label) for label in np.asarray(batch["label"]).tolist()]
        with torch.autocast(hardware.device[:4], torch.bfloat16, hardware.precision == "bfloat16"):
            logits = model(batch["image"].to(hardware.device))
        return logits.float(), torch.tensor(labels, device=hardware.device)

    def batches():
        while True:
            yield from loader(data.path, config, "train", shuffle=True)

    next(training := batches())  # `datasets` fills its cache outside the time
    held_out, best = list(loader(data.path, config, f"validation[:{STOCK_ITEMS}]")), 0
    for _ in range(STOCK_CHECKS):
        model.train()
        end = time.perf_counter() + seconds / STOCK_CHECKS
        while time.perf_counter() < end:
            torch.nn.functional.cross_entropy(*answered(next(training))).backward()
            optimizer.step()
            optimizer.zero_grad()
        model.eval()
        with torch.no_grad():
            right = [logits.argmax(1) == labels for logits, labels in map(answered, held_out)]
        best = max(best, torch.cat(right).float().mean().item())
    return best


def trained(task, technique, given, folder):
    """The dataset, its config, each seed's run, and the mean seconds that one took."""
    data = vizbench.generate(task, technique, out=folder / task / "data")
    config = technique.partition("=")[0]
    options = {"model": "scrutiny", "threads": 1, "device": given.device}
    seconds, runs = zip(
        *(
            timed(
                vizbench.train,
                data,
                config,
                seed=seed,
                out=folder / task / f"{config}-{seed}",
                **options,
            )
            for seed in range(given.seeds)
        ),
        strict=True,
    )
    scores = ", ".join(f"{run.metrics['accuracy']:.3f}" for run in runs)
    print(f"{task}, {config}: {scores} in {np.mean(seconds):.0f} s a run")
    return data, config, runs, np.mean(seconds)


def accuracy(runs):
    return np.mean([run.metrics["accuracy"] for run in runs])


def graph_checks(task, technique, target, given, folder):
    data, config, runs, seconds = trained(task, technique, given, folder)
    yield f"{accuracy(runs):.3f} is at least {target}", accuracy(runs) >= target
    yield "No seed is at chance", all(run.learned for run in runs)
    if task == "shortest-path":
        gain = accuracy(runs) - accuracy(trained(task, WITHOUT_EDGES, given, folder)[2])
        yield f"The edges are worth {gain:.3f}", gain >= GAIN_FROM_EDGES
    if not given.no_stock:
        reached = stock_accuracy(data, config, given.device, TIMES_SOONER * seconds)
        yield f"In {TIMES_SOONER} times as long, resnet18 reaches {reached:.3f}", reached < target


def outlier_checks(given, folder):
    data, _, runs, _ = trained("outliers", "grid", given, folder)
    right = np.mean([run.test["prediction"] == run.test["label"] for run in runs], axis=0)
    kinds = data.rows("test")["type"]
    colour, shape, both = (right[kinds == k].mean() for k in ("color", "shape", "conjunction"))
    yield f"{accuracy(runs):.3f} is off the ceiling", accuracy(runs) < 0.95
    yield f"Colour {colour:.3f} > shape {shape:.3f} > conjunction {both:.3f}", colour > shape > both


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="A part of a task's and technique's names")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--no-stock", action="store_true")
    parser.add_argument("--out", type=Path, help="Keeps the runs; time only a first call")
    given, missed = parser.parse_args(), False
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.out or Path(scratch)
        cases = {
            " ".join(case): graph_checks(*case, TARGETS[case], given, folder) for case in TARGETS
        }
        for name, checks in (cases | {"outliers grid": outlier_checks(given, folder)}).items():
            for check, passed in checks if given.only in name else ():
                print(f"  {'ok    ' if passed else 'MISSED'} {check}", flush=True)
                missed |= not passed
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
