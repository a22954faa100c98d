"""Refill dataset_cards/ and model_cards/ from FOLDER/<task>, a comparison on each official task."""

import shutil
import sys
from pathlib import Path

from vizbench.generation.planning import official_dataset
from vizbench.store.cards import OFFICIAL_DATA_LICENCE, ZOO_LICENCE, with_licence
from vizbench.store.comparison import run_folder
from vizbench.store.dataset_card import CARD_FILES
from vizbench.store.run import RUN_FILES, Run
from vizbench.store.suite import OFFICIAL, Suite

ROOT = Path(__file__).parents[1]
ZOO_TASKS = (
    "node-count",
    "edge-count",
    "max-degree",
    "shortest-path",
    "outliers",
    "bridge-clusters",
)


def copy(source, target, names, licence):
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, target / name)
    card = target / "README.md"
    card.write_bytes(with_licence(card.read_bytes(), licence))


def main(comparisons):
    for name, task in Suite.open().manifest.tasks.items():
        copy(
            official_dataset(task).path,
            ROOT / "dataset_cards" / name,
            CARD_FILES,
            OFFICIAL_DATA_LICENCE,
        )
        for config in task.techniques if name in ZOO_TASKS else ():
            run = Run.open(run_folder(comparisons / name, config, task.model.label, task.seeds[0]))
            target = ROOT / "model_cards" / f"{name}-{config}"
            copy(run.path, target, [*RUN_FILES, "README.md"], ZOO_LICENCE)
            run.manifest.model_copy(update={"dataset_path": OFFICIAL + name}).write(target)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
