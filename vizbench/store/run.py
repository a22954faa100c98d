"""A run folder: one observer's answers on one technique, and a network's weights and history."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any, Literal, Self

from numpy.typing import NDArray
from pydantic import BaseModel, Field

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError
from vizbench.core.metrics import skill_metric, title
from vizbench.core.plugins import file_digest
from vizbench.core.registry import Origin
from vizbench.core.scoring import Answered, has_learned
from vizbench.core.specs import Options, folder_name, join_spec
from vizbench.store.cards import render_card
from vizbench.store.dataset import as_arrays
from vizbench.store.dataset_manifest import Design, Drawing, SafeName
from vizbench.store.digests import short_digest
from vizbench.store.hub import HubName
from vizbench.store.manifests import Manifest
from vizbench.store.shards import read_shard

WEIGHTS, CONFIG = "model.safetensors", "config.json"
PREDICTIONS, HISTORY, BEST_EPOCHS = "predictions.parquet", "history.parquet", "best_epochs.parquet"
RUN_FILES = (WEIGHTS, CONFIG, PREDICTIONS, HISTORY, BEST_EPOCHS)
"""Of a network. Any other observer has only the predictions."""
TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".jsonl")
TRAINING_VARIES = "the starting weights and the order of examples"


class ModelChoice(BaseModel):
    """An observer, as `--model` names it."""

    name: str
    options: Options
    pretrained: bool
    vision: str = "normal"
    origin: Origin = "built-in"
    """timm's models count as built in, and a table of answers as a file."""

    @property
    def _shown_options(self) -> Options:
        shown = self.options | ({"pretrained": True} if self.pretrained else {})
        return shown | ({} if self.vision == "normal" else {"vision": self.vision})

    @property
    def spec(self) -> str:
        return self.spec_with({})

    def spec_with(self, more: Options) -> str:
        return join_spec(self.name, self._shown_options | more)

    @property
    def is_table(self) -> bool:
        return self.origin == "file" and self.name.lower().endswith(TABLE_SUFFIXES)

    @property
    def label(self) -> str:
        """A short name that is safe as a folder. See `labels_of` for ones that differ for sure."""
        name = self.name.rpartition("/")[2].removesuffix(".py:observer").split(":", 1)[-1]
        signed = join_spec(name, self._shown_options).replace("=-", "=minus")
        return folder_name(signed, {})


def labels_of(models: Iterable[ModelChoice]) -> dict[str, str]:
    """A different label for each spec."""
    labels = {model.spec: model.label for model in models}
    folded = [label.lower() for label in labels.values()]
    return {
        spec: f"{label}-{short_digest(spec)[:6]}" if folded.count(label.lower()) > 1 else label
        for spec, label in labels.items()
    }


class Recipe(BaseModel):
    name: str
    version: int = 1
    objective: Literal["ordinal", "classes"]
    """`ordinal` lets a near miss on a quantity count for something; `classes` is plain NLL."""
    optimizer: Literal["adamw", "adadelta", "sgd", "muon"]
    learning_rate: float
    weight_decay: float = 0.0
    schedule: Literal["triangle", "constant", "settling"] = "constant"
    """`settling` winds down before the last epoch if learning has ended."""
    batch_size: int
    micro_batch: int
    epochs: int
    patience: int | None = None
    patch_inputs: int | None = None
    """A transformer's patches with more inputs than this learn more slowly, in proportion."""
    dense_layer: int | None = None
    """The width of a layer between backbone and classes, in place of the usual head."""
    practice_share: float | None = None
    """How much of the training leads through the task's easy instances, if it offers any."""


class RunSettings(BaseModel):
    """All that settles a run's score, but for the hardware. Equal settings mean reuse."""

    instances_digest: str
    images_digest: str
    practice_digest: str | None = None
    metric: str
    model: ModelChoice
    model_version: str
    """Of the model's code: a declared number, timm's release, or a digest of the user's files."""
    recipe: Recipe | None
    """None for an observer that is not trained by vizbench."""
    seed: int
    channels: int
    items: int | None = None
    """How many of the first test items are asked, if not all."""


class Hardware(BaseModel):
    device: str
    precision: str
    threads: int


class RunManifest(Manifest, RunSettings):
    FILE = "run.json"
    KIND = "run"
    FORMAT = 2

    technique: SafeName
    drawing: Drawing
    dataset: Design
    dataset_path: str | None
    """From the run's folder to the dataset's, or its `owner/name@commit` on the hub."""
    varies: str
    """What differs between this observer's seeds. Empty if it always answers alike."""
    description: str = ""
    """How the observer answers, for a methods paragraph."""
    architecture: str | None = None
    """The name by which timm builds the network, if the folder is one that timm loads."""
    needs_vizbench: bool = False
    """Whether timm knows the architecture only after `import vizbench.models`."""
    hardware: Hardware | None = None
    versions: dict[str, str]
    epochs_run: int = 0
    best_epochs: dict[str, int] = Field(default_factory=dict)
    metrics: dict[str, float]
    """On the test split; for a network, at the main metric's best epoch."""
    digests: dict[SafeName, str]

    @classmethod
    def migrated(cls, stored: dict[str, Any], version: int) -> dict[str, Any]:
        """Format 1 knew only networks: timm's, and the first version of three of our own."""
        is_ours = stored["model"]["name"] in ("small-cnn", "small-vit", "lenet")
        code = "1" if is_ours else f"timm {stored['versions']['timm']}"
        return stored | {"model_version": code, "varies": TRAINING_VARIES}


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

    def _repr_html_(self) -> str:
        run = self.manifest
        caption = escape(f"{run.model.spec} on {run.technique}, seed {run.seed}")
        rows = (f"<tr><th>{escape(title(n))}<td>{score:.4g}" for n, score in run.metrics.items())
        return f"<table><caption>{caption}</caption>{''.join(rows)}</table>"

    @property
    def metrics(self) -> dict[str, float]:
        return self.manifest.metrics

    @property
    def learned(self) -> bool:
        return has_learned(self.metrics[skill_metric(self.manifest.metric)])

    def table(self, name: str) -> dict[str, NDArray]:
        self.check(name)
        return as_arrays(read_shard(self.path / name))

    @cached_property
    def test(self) -> dict[str, NDArray]:
        """The test rows of predictions.parquet, in the dataset's order.

        Where `answered` is false, `prediction` holds the wrong answer that the item counts as.
        """
        self.check(PREDICTIONS)
        table = read_shard(self.path / PREDICTIONS)
        table = table.filter([split == "test" for split in table["split"].to_pylist()])
        columns, said = as_arrays(table), table["prediction"].to_pylist()
        answered = Answered.of(self.manifest.dataset.task.labels, columns["label"], said)
        return columns | {"prediction": answered.predictions, "answered": answered.given}

    @property
    def answers(self) -> Answered:
        return Answered(self.test["label"], self.test["prediction"], self.test["answered"])

    @property
    def has_history(self) -> bool:
        return HISTORY in self.manifest.digests

    @cached_property
    def history(self) -> dict[str, NDArray]:
        return self.table(HISTORY)

    def changed_files(self, names: Iterable[str] = ()) -> list[Path]:
        digests = self.manifest.digests
        paths = [self.path / name for name in names or {PREDICTIONS, *digests}]
        return [p for p in paths if not p.is_file() or file_digest(p) != digests.get(p.name)]

    def check(self, *names: str) -> None:
        if changed := self.changed_files(names):
            raise VizbenchError(
                f"{changed[0]} is missing, changed or damaged. Repeat the command that made it."
            )

    def check_network(self) -> None:
        """Refuse a run that timm cannot load."""
        if not self.manifest.architecture:
            raise VizbenchError(
                f"{self.path} holds the answers of {self.manifest.model.spec}, and no network that "
                "timm can load. Give a run of a trained model."
            )
        self.check(WEIGHTS, CONFIG)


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
