"""Check the CUDA path against the CPU's, and time it. It exits with 1 if a check fails.

    python benchmarks/gpu.py [DEVICE]

`python benchmarks/gpu.py cpu` tries the script itself, briefly, where there is no GPU.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from loops import Setup

import vizbench
from vizbench.execution.workers import worker_count
from vizbench.training.runs import run_predictions


def report(checks):
    for check, passed in checks.items():
        print(f"{'ok    ' if passed else 'FAILED'} {check}")
    return all(checks.values())


def agrees_with_cpu(data, model, device, scratch):
    runs = {
        name: vizbench.train(
            data, "node-link", model=model, epochs=1, device=where, out=scratch / model / name
        )
        for name, where in (("cpu", "cpu"), ("device", device))
    }
    on_cpu = run_predictions(runs["device"], data.pngs("node-link", "test"), "cpu", 1)
    same = np.mean(on_cpu == runs["device"].test["prediction"])
    errors = {name: run.metrics["mae"] for name, run in runs.items()}
    return {
        f"{model}'s weights give {same:.1%} of its answers on the CPU too": same >= 0.97,
        f"{model} trains to MAE {errors['device']:.2f}, the CPU to {errors['cpu']:.2f}": (
            abs(errors["device"] / errors["cpu"] - 1) < 0.25
        ),
    }


def glance_agrees_with_cpu(data, device, scratch):
    cpu, other = (
        vizbench.train(data, "node-link", model="glance", device=where, out=scratch / name).metrics[
            "mae"
        ]
        for name, where in (("glance-cpu", "cpu"), ("glance-device", device))
    )
    return {f"glance has MAE {other:.2f}, and {cpu:.2f} on the CPU": abs(other / cpu - 1) < 0.05}


def cells_are_answered(device, scratch, size):
    grids = vizbench.generate("outliers", "grid", size=size, out=scratch / "grids")
    checks = {}
    for number, model in enumerate(("scrutiny", "small-vit:patch_size=16")):
        run = vizbench.train(
            grids, "grid", model=model, epochs=2, device=device, out=scratch / f"grid-{number}"
        )
        accuracy = run.metrics["accuracy"]
        checks[f"{model} finds {accuracy:.0%} of the outliers"] = (
            accuracy > 2 / 64 or device == "cpu"
        )
    return checks


def main(device="cuda"):
    brief = device == "cpu"
    with tempfile.TemporaryDirectory() as folder:
        size, task = (810, "node-count:pixels=128") if brief else (20_250, "node-count")
        try:
            data = vizbench.generate(task, "node-link", size=size, out=Path(folder) / "data")
            results = [
                report(agrees_with_cpu(data, "small-cnn", device, Path(folder))),
                report(agrees_with_cpu(data, "scrutiny", device, Path(folder))),
                report(cells_are_answered(device, Path(folder), "64/64/64" if brief else 6400)),
                report(glance_agrees_with_cpu(data, device, Path(folder))),
            ]
            held = torch.cuda.memory_reserved() >> 20
            passed = report({f"{held} MB of the GPU stay held": held < 512}) and all(results)
        except vizbench.VizbenchError as error:
            sys.exit(str(error))
        steps, loaders = (2, 0) if brief else (450, min(worker_count(None), 8))
        for model, target in (("small-cnn", 5), ("resnet18", 2)):
            setup = Setup(data, "node-link", model, device)
            ours, stock = setup.ours(steps), setup.stock(steps, mixed=True, loaders=loaders)
            print(
                f"{model}: {ours:,.0f} images/s, {ours / stock:.1f}× a stock loop with AMP and "
                f"{loaders} loaders (target on an H100: {target}×)"
            )
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
