"""A run folder: a timm hub folder, with what was trained and how it scored."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from numpy.typing import NDArray
from pydantic import BaseModel

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError
from vizbench.core.metrics import LEARNED_ABOVE, skill_metric
from vizbench.core.plugins import file_digest
from vizbench.core.specs import Options, folder_name, join_spec
from vizbench.files.writing import write_text
from vizbench.store.cards import render_card
from vizbench.store.dataset import as_arrays
from vizbench.store.dataset_manifest import Design, Drawing, SafeName
from vizbench.store.hub import HubName
from vizbench.store.manifests import Manifest
from vizbench.store.shards import read_shard

WEIGHTS, CONFIG = "model.safetensors", "config.json"
PREDICTIONS, HISTORY, BEST_EPOCHS = "predictions.parquet", "history.parquet", "best_epochs.parquet"
RUN_FILES = (WEIGHTS, CONFIG, PREDICTIONS, HISTORY, BEST_EPOCHS)


class ModelChoice(BaseModel):
    name: str
    """One of vizbench's own models, or any name that timm knows."""
    options: Options
    pretrained: bool

    @property
    def _shown_options(self) -> Options:
        return self.options | ({"pretrained": True} if self.pretrained else {})

    @property
    def spec(self) -> str:
        return join_spec(self.name, self._shown_options)

    @property
    def label(self) -> str:
        return folder_name(self.name, self._shown_options)


class Recipe(BaseModel):
    name: str
    version: int = 1
    objective: Literal["ordinal", "classes"]
    """`ordinal` lets a near miss on a quantity count for something; `classes` is plain NLL."""
    optimizer: Literal["adamw", "adadelta", "sgd"]
    learning_rate: float
    weight_decay: float = 0.0
    schedule: Literal["triangle", "constant"] = "constant"
    batch_size: int
    micro_batch: int
    epochs: int
    patience: int | None = None
    patch_inputs: int | None = None
    """A transformer's patches with more inputs than this learn more slowly, in proportion."""
    dense_layer: int | None = None
    """The width of a layer between backbone and classes, in place of the usual head."""


class RunSettings(BaseModel):
    """All that settles a run's score, but for the hardware. Equal settings mean reuse."""

    instances_digest: str
    images_digest: str
    metric: str
    model: ModelChoice
    recipe: Recipe
    seed: int
    channels: int


class Hardware(BaseModel):
    device: str
    precision: str
    threads: int


class RunManifest(Manifest, RunSettings):
    FILE = "run.json"
    KIND = "run"

    technique: SafeName
    drawing: Drawing
    dataset: Design
    dataset_path: str | None
    """From the run's folder to the dataset's, or its `owner/name@commit` on the hub."""
    architecture: str
    needs_vizbench: bool
    """Whether timm knows the architecture only after `import vizbench.models`."""
    hardware: Hardware
    versions: dict[str, str]
    epochs_run: int
    best_epochs: dict[str, int]
    metrics: dict[str, float]
    """On the test split, at the main metric's best epoch."""
    digests: dict[SafeName, str]


@dataclass(frozen=True)
class Run:
    """A finished run. It can be passed wherever a path can."""

    path: Path
    manifest: RunManifest

    @classmethod
    def open(cls, folder: PathLike) -> Self:
        return cls(Path(folder), RunManifest.read(Path(folder)))

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        run = self.manifest
        score = f"{run.metric} {run.metrics[run.metric]:.4g}"
        return (
            f"Run({str(self.path)!r}: {run.technique}, {run.model.spec}, seed {run.seed}; {score})"
        )

    @property
    def metrics(self) -> dict[str, float]:
        return self.manifest.metrics

    @property
    def learned(self) -> bool:
        return self.metrics[skill_metric(self.manifest.metric)] > LEARNED_ABOVE

    def table(self, name: str) -> dict[str, NDArray]:
        self.check(name)
        return as_arrays(read_shard(self.path / name))

    @cached_property
    def test(self) -> dict[str, NDArray]:
        """The test split's rows of predictions.parquet, in the dataset's order."""
        table = self.table(PREDICTIONS)
        return {name: column[table["split"] == "test"] for name, column in table.items()}

    @cached_property
    def history(self) -> dict[str, NDArray]:
        return self.table(HISTORY)

    def changed_files(self, names: tuple[str, ...] = RUN_FILES) -> list[Path]:
        paths, digests = [self.path / name for name in names], self.manifest.digests
        return [p for p in paths if not p.is_file() or file_digest(p) != digests.get(p.name)]

    def check(self, *names: str) -> None:
        if changed := self.changed_files(names or RUN_FILES):
            raise VizbenchError(
                f"{changed[0]} is missing, changed or damaged. Repeat the command that made it."
            )


def write_model_card(folder: Path, run: RunManifest) -> None:
    write_text(folder / "README.md", model_card(run))


def model_card(run: RunManifest, address: str = "local-dir:path/to/this/folder") -> str:
    """`address` is what timm loads the run by."""
    task, data = run.dataset.task, HubName.parse(run.dataset_path)
    result = {
        "task": {"type": "image-classification"},
        "dataset": {
            "type": data.repo if data else f"vizbench-{task.name}",
            "name": f"vizbench {task.name} ({run.dataset.edition})",
            "config": run.technique,
            "split": "test",
            **({"revision": data.revision} if data else {}),
        },
        "metrics": [{"type": name, "value": value} for name, value in run.metrics.items()],
    }
    front_matter = {
        "library_name": "timm",
        "pipeline_tag": "image-classification",
        "tags": ["vizbench", "timm", "visualization"],
        **({"datasets": [data.repo]} if data else {}),
        "model-index": [
            {"name": f"{task.name}-{run.technique}-{run.model.label}", "results": [result]}
        ],
    }
    arguments = run.dataset.arguments({run.technique: run.drawing})
    values = {"run": run, "task": task, "arguments": arguments, "address": address, "data": data}
    return render_card("model.md.jinja", front_matter, **values)
