"""A dataset's README.md, whose front matter is what `datasets.load_dataset` reads."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from vizbench.store import png
from vizbench.store.cards import render_card
from vizbench.store.columns import Column
from vizbench.store.dataset import Dataset
from vizbench.store.dataset_manifest import INSTANCES, DatasetManifest
from vizbench.store.digests import short_digest
from vizbench.store.folders import write_files
from vizbench.store.shards import columns_of
from vizbench.store.sheets import contact_sheet, histogram, label_text, png_bytes

CARD_FILES = ("README.md", "card/samples.png", "card/labels.png")
SAMPLES = 4
MOST_BARS = 240


def remove_dataset_card(folder: Path, overwrite: bool) -> None:
    """Without its card a folder does not load, so a kill cannot leave a mixture that does."""
    write_files(folder, DatasetManifest.KIND, {}, overwrite, unrecorded=CARD_FILES)


def write_dataset_card(dataset: Dataset, overwrite: bool) -> None:
    manifest = dataset.manifest
    labels = np.concatenate([dataset.rows(split)["label"] for split in manifest.sizes])
    pictures = {
        config: [png.decode(image) for image in dataset.pngs(config, "train", SAMPLES)]
        for config in manifest.techniques
    }
    captions = [f"label: {label_text(label)}" for label in labels[:SAMPLES].tolist()]
    images = (contact_sheet(pictures, captions), _label_histogram(manifest, labels))
    files = dict(zip(CARD_FILES[1:], map(png_bytes, images), strict=True))
    text = render_card(
        "dataset.md.jinja",
        _front_matter(manifest),
        manifest=manifest,
        task=manifest.task,
        audit=manifest.audit,
        arguments=manifest.arguments({**manifest.techniques}),
    )
    write_files(dataset.path, manifest.KIND, files | {CARD_FILES[0]: text.encode()}, overwrite)


def _label_histogram(manifest: DatasetManifest, labels: np.ndarray) -> Image.Image:
    declared = manifest.task.labels
    values, counts = np.unique(labels, return_counts=True)
    if declared.kind == "real" or (declared.is_quantity and np.ptp(values) >= MOST_BARS):
        counts, edges = np.histogram(labels, declared.values if declared.kind == "real" else 60)
        return histogram([label_text(edge) for edge in edges[:-1].tolist()], counts.tolist())
    return histogram([label_text(value) for value in values.tolist()], counts.tolist())


def _front_matter(manifest: DatasetManifest) -> dict[str, Any]:
    configs = [*manifest.techniques, INSTANCES]
    return {
        "pretty_name": f"vizbench {manifest.task.name} ({manifest.edition})",
        "tags": ["vizbench", "visualization", "synthetic"],
        "task_categories": ["image-classification", "visual-question-answering"],
        "configs": [_config(manifest, config, config == configs[0]) for config in configs],
        "dataset_info": [_info(manifest, config) for config in configs],
    }


def _config(manifest: DatasetManifest, config: str, default: bool) -> dict[str, Any]:
    shards, technique = manifest.shards[config], manifest.techniques.get(config)
    # `datasets` keys its cache on this text and not on the files, so it must name all content.
    wording = short_digest(manifest.question(technique))
    if technique and technique.measures:
        wording += f", measures {short_digest([shard.checksum for shard in shards])}"
    return {
        "config_name": config,
        "version": f"{manifest.task.version}.{technique.version if technique else 0}.0",
        "description": f"sha256 {manifest.digests[config]}, wording {wording}",
        **({"default": True} if default else {}),
        "data_files": [
            {"split": split, "path": [f"{config}/{s.name}" for s in shards if s.split == split]}
            for split in manifest.stored_splits
        ],
    }


def _info(manifest: DatasetManifest, config: str) -> dict[str, Any]:
    columns = columns_of(manifest, images=config != INSTANCES)
    if config != INSTANCES:
        columns |= dict.fromkeys(manifest.techniques[config].measures, Column(dtype="float64"))
    return {
        "config_name": config,
        "features": [{"name": name, **_feature(column)} for name, column in columns.items()],
        "splits": [
            {
                "name": split,
                "num_bytes": sum(s.bytes for s in manifest.shards[config] if s.split == split),
                "num_examples": size,
            }
            for split, size in manifest.stored_splits.items()
        ],
    }


def _feature(column: Column | None) -> dict[str, Any]:
    if column is None or column.depth == 0:
        return {"dtype": column.dtype if column else "image"}
    feature: Any = column.dtype
    for _ in range(column.depth):
        feature = {"list": feature}
    return feature
