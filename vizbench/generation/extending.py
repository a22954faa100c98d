"""The dataset of a comparison: generated from a task, used as given, or copied and extended."""

import os
import shutil
from pathlib import Path

from vizbench.core import registry
from vizbench.core.errors import VizbenchError
from vizbench.core.resolve import TechniqueLike, TechniquesLike, check_distinct, named_techniques
from vizbench.core.technique import names_code
from vizbench.execution.progress import note
from vizbench.files.writing import replacing
from vizbench.generation.building import build_dataset
from vizbench.generation.drawing import resolve_techniques
from vizbench.generation.picture_checks import note_picture_faults
from vizbench.store.dataset import Dataset
from vizbench.store.dataset_card import remove_dataset_card
from vizbench.store.dataset_manifest import INSTANCES, DatasetManifest
from vizbench.store.suite import OFFICIAL


def names_a_dataset(source: object) -> bool:
    """A task's name wins over a folder of that name, which `./name` still reaches."""
    if not isinstance(source, str):
        return isinstance(source, os.PathLike)
    if source.startswith(OFFICIAL):
        return False
    if source in registry.names("task"):
        if DatasetManifest.is_in(Path(source)):
            note(
                f"{source} is taken as the task. For the dataset in that folder, write ./{source}."
            )
        return False
    return Path(source).is_dir() or (".py" not in source and "/" in source.partition(":")[0])


def with_techniques(
    given: Dataset, asked: TechniquesLike | None, copy: Path, workers: int, overwrite: bool
) -> tuple[Dataset, list[str]]:
    """A dataset with the given instances and every technique asked for, and those configs.

    The given folder is never written to: new techniques are drawn in a copy.
    """
    configs, new = [], []
    for alias, technique in named_techniques(asked or list(given.manifest.techniques)):
        if not (config := _stored_config(given, alias, technique)):
            spec = {alias: technique} if alias else [technique]
            new += resolve_techniques(spec, given.manifest)
            config = new[-1].config
        configs.append(config)
    check_distinct(configs)
    if not new:
        note_picture_faults(given.manifest, configs)
        return given, configs
    if not (copy.exists() and copy.samefile(given.path)):
        _copy(given, [c for c in configs if c not in [t.config for t in new]], copy, overwrite)
    return build_dataset(copy, None, new, workers, overwrite), configs


def redrawn(given: Dataset, config: str, spec: str, copy: Path, workers: int) -> Dataset:
    """The given instances in a new folder, with `config` drawn by `spec` at its stored scale."""
    drawn = given.manifest.techniques
    beside = [
        c for c in drawn if c != config and drawn[c].scale and drawn[c].scale == drawn[config].scale
    ]
    _copy(given, beside[:1], copy, overwrite=False)
    techniques = resolve_techniques({config: spec}, given.manifest)
    return build_dataset(copy, None, techniques, workers, overwrite=False)


def _stored_config(dataset: Dataset, alias: str | None, technique: TechniqueLike) -> str | None:
    for config, drawing in dataset.manifest.techniques.items():
        same_built_in = drawing.origin == "built-in" and drawing.spec == technique
        same_built_in &= not names_code(drawing.options)
        if alias in (None, config) and (technique == config or same_built_in):
            return config
    return None


def _copy(given: Dataset, configs: list[str], folder: Path, overwrite: bool) -> None:
    """Bring the instances and these configs into `folder`, beside what was drawn there before."""
    with DatasetManifest.holding(folder):
        old = Dataset.open(folder) if DatasetManifest.is_in(folder) else None
        wanted = {config: given.digests[config] for config in (INSTANCES, *configs)}
        held = old.digests if old else {}
        if not overwrite and any(held.get(c, digest) != digest for c, digest in wanted.items()):
            raise VizbenchError(
                f"{folder} holds other data than {given.path}. Use another --out, or --overwrite."
            )
        if old and wanted.items() <= held.items() and not any(map(old.changed_files, wanted)):
            return
        same = old and held[INSTANCES] == wanted[INSTANCES]
        same = same and old and old.practice_digest(INSTANCES) == given.practice_digest(INSTANCES)
        manifest = old.manifest if old and same else given.manifest.without_configs()
        remove_dataset_card(folder, overwrite)
        if old and not same:
            old.remove(list(held))
        for config in wanted:
            given.check(config)
            for shard, path in given.shards(config):
                with replacing(folder / config / shard.name) as scratch:
                    shutil.copyfile(path, scratch)
            manifest.take_config(config, given.manifest)
        manifest.write(folder)
