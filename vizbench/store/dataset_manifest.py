"""What `vizbench.json` holds."""

import shlex
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, StringConstraints

from vizbench.core.canvas import Canvas
from vizbench.core.frames import FrameLayout
from vizbench.core.labels import Labels
from vizbench.core.registry import Origin
from vizbench.core.specs import Options, join_spec
from vizbench.core.technique import TechniqueInfo
from vizbench.store.audit_record import Audit
from vizbench.store.columns import Column
from vizbench.store.manifests import Manifest

INSTANCES = "instances"
SafeName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$")]
"""A name that becomes part of a path. Manifests come from strangers too."""
SplitName = Annotated[str, StringConstraints(pattern=r"^(train|validation|test)$")]


class TaskInfo(BaseModel):
    """A task's declarations: all that is needed to use its dataset without its code."""

    name: str
    reference: str
    folder: str = ""
    """What goes before a file's `reference` in a command. It is never absolute."""
    options: Options
    version: int
    origin: Origin
    source_digest: str | None
    question: str
    labels: Labels
    balanced: bool
    metric: str
    nuisance: list[str]
    pixels: int
    """The pictures' width."""
    height: int | None = None
    """None for square pictures."""
    techniques: list[str]
    technique_options: dict[str, dict[str, Any]]
    model: str

    @property
    def spec(self) -> str:
        return join_spec(self.reference, self.options)

    @property
    def canvas(self) -> Canvas:
        return Canvas(self.pixels, self.height or self.pixels)

    @property
    def shape(self) -> tuple[int, int]:
        """The pictures' height and width."""
        return self.height or self.pixels, self.pixels


class GraphSource(BaseModel):
    file: str
    """As given to --graph or --data, but never an absolute path."""
    digest: str


class Design(BaseModel):
    """Everything that settles a dataset's instances."""

    task: TaskInfo
    edition: str
    seed: int
    sizes: dict[SplitName, int]
    graphs: list[GraphSource]
    data: GraphSource | None = None
    instance_type: Literal["graph", "grid", "table", "record"]
    fields: dict[str, Column]
    frames: dict[str, FrameLayout] = {}
    parameters: dict[str, Column]
    first_rows_digest: str

    @property
    def size(self) -> int:
        return sum(self.sizes.values())

    @property
    def size_option(self) -> str:
        """The --size that gives these splits."""
        train, validation, test = (self.sizes[s] for s in ("train", "validation", "test"))
        usual = train == 8 * validation == 8 * test
        return str(self.size) if usual else f"{train}/{validation}/{test}"

    def question(self, technique: TechniqueInfo | None) -> str:
        parts = (technique.legend if technique else "", self.task.question)
        return " ".join([*filter(None, parts), self.task.labels.answer_form])

    def arguments(self, techniques: dict[str, TechniqueInfo]) -> str:
        """What follows `vizbench generate` or `vizbench compare` to get this dataset again."""
        words = [self.task.spec]
        for config, technique in techniques.items():
            words += ["-t", config if config == technique.spec else f"{config}={technique.spec}"]
        words += ["--edition", self.edition, "--size", self.size_option, "--seed", str(self.seed)]
        for graph in self.graphs:
            words += ["--graph", graph.file]
        if self.data:
            words += ["--data", self.data.file]
        return shlex.join(words)


class Shard(BaseModel):
    split: SplitName
    number: int
    rows: int
    bytes: int = 0
    checksum: str = ""

    @property
    def name(self) -> str:
        return f"{self.split}-{self.number:05d}.parquet"


class Drawing(TechniqueInfo):
    """A technique as it stands in a dataset."""

    first_images_digest: str
    """Code can change behind an unchanged file, in what it imports; its pictures tell."""
    measures: list[str] = Field(default_factory=list)
    """The names of the numbers that it returns with each picture."""


class DatasetManifest(Manifest, Design):
    FILE = "vizbench.json"
    KIND = "dataset"

    versions: dict[str, str]
    techniques: dict[SafeName, Drawing] = {}
    channels: dict[str, int] = {}
    digests: dict[SafeName, str] = {}
    shards: dict[SafeName, list[Shard]] = {}
    audit: Audit | None = None

    @property
    def design(self) -> Design:
        return Design(**{name: getattr(self, name) for name in Design.model_fields})

    def without_configs(self) -> "DatasetManifest":
        return DatasetManifest(**dict(self.design), versions=self.versions)

    def take_config(self, config: str, source: "DatasetManifest") -> None:
        self.audit = None
        self.digests[config], self.shards[config] = source.digests[config], source.shards[config]
        if config != INSTANCES:
            self.techniques[config] = source.techniques[config]
            self.channels[config] = source.channels[config]
