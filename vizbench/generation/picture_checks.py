"""Pictures that show nothing, and techniques that cannot be compared as they are drawn."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

import xxhash

from vizbench.core.pixels import is_blank
from vizbench.execution.progress import note
from vizbench.generation.scaling import legibility_remark
from vizbench.store import png
from vizbench.store.dataset import Dataset
from vizbench.store.dataset_manifest import DatasetManifest
from vizbench.store.shards import pngs_of

MOST_AMBIGUOUS_SHARE = 0.05


def picture_failures(dataset: Dataset, config: str) -> list[str]:
    failures = []
    for split, size in dataset.manifest.sizes.items():
        if blank := _count_blank(dataset, config, split):
            failures.append(f"{blank:,} of the {size:,} {split} pictures of {config} are blank.")
    ambiguous = _count_ambiguous(dataset, config)
    if not failures and ambiguous > MOST_AMBIGUOUS_SHARE * dataset.manifest.sizes["test"]:
        failures.append(
            f"{ambiguous:,} test pictures of {config} are identical to one with another answer."
        )
    return failures


def _count_blank(dataset: Dataset, config: str, split: str) -> int:
    """To save time, a training picture is looked at only if it comes twice, as blank ones do."""
    counts: dict[int, int] = defaultdict(int)
    blank = set()
    for table in dataset.tables(config, split, ["image"]):
        for image in pngs_of(table):
            counts[key := xxhash.xxh3_64_intdigest(image.as_buffer())] += 1
            if counts[key] == (2 if split == "train" else 1) and is_blank(
                png.decode(image.as_py())
            ):
                blank.add(key)
    return sum(counts[key] for key in blank)


def _count_ambiguous(dataset: Dataset, config: str) -> int:
    answers = dataset.manifest.task.labels
    strata = defaultdict(list)
    for table in dataset.tables(config, "test", ["image", "label"]):
        for image, label in zip(pngs_of(table), table["label"].to_pylist(), strict=True):
            strata[xxhash.xxh3_64_intdigest(image.as_buffer())].append(answers.stratum(label))
    return sum(len(found) for found in strata.values() if len(set(found)) > 1)


def picture_remarks(manifest: DatasetManifest, configs: Sequence[str]) -> dict[str, list[str]]:
    """Each remark, with the techniques that it is about."""
    remarks, drawn = {}, manifest.techniques
    for a, b in combinations(configs, 2):
        if manifest.digests[a] == manifest.digests[b]:
            remarks[f"{a} and {b} draw identical pictures, so nothing can tell them apart."] = [
                a,
                b,
            ]
        elif drawn[a].scale and drawn[b].scale and drawn[a].scale != drawn[b].scale:
            remark = (
                f"{a} is scaled to {drawn[a].scale:.0%} and {b} to {drawn[b].scale:.0%}. Name both "
                "in one command, with --overwrite, to draw them at one scale."
            )
            remarks[remark] = [a, b]
    for config in configs:
        if too_small := legibility_remark(config, drawn[config].detail, drawn[config].scale):
            remarks[too_small] = [config]
    return remarks


def note_picture_faults(manifest: DatasetManifest, configs: Sequence[str]) -> None:
    for remark in picture_remarks(manifest, configs):
        note(remark)
    failures = manifest.audit.picture_failures if manifest.audit else {}
    for config in configs:
        for failure in failures.get(config, ()):
            note(failure)
