"""What `vizbench.json` holds."""

import shlex
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, StringConstraints, field_serializer

from vizbench.core.canvas import Canvas
from vizbench.core.frames import FrameLayout
from vizbench.core.labels import Labels
from vizbench.core.legibility import Detail
from vizbench.core.paths import portable, portable_spec
from vizbench.core.registry import Origin
from vizbench.core.specs import Options, join_spec
from vizbench.core.technique import TechniqueInfo
from vizbench.store.audit_record import Audit
from vizbench.store.columns import Column
from vizbench.store.manifests import Manifest

INSTANCES, PRACTICE = "instances", "practice"
SafeName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$")]
"""A name that becomes part of a path. Manifests come from strangers too."""
SplitName = Annotated[str, StringConstraints(pattern=r"^(train|validation|test|practice)$")]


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

    @field_serializer("techniques")
    def _portable_techniques(self, specs: list[str]) -> list[str]:
        return [portable_spec(spec) for spec in specs]

    @field_serializer("technique_options")
    def _portable_options(self, options: dict[str, Options]) -> dict[str, Options]:
        return portable(options)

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
    practice: int = 0
    """The number of easy rows, easiest first. They count towards neither size nor digests."""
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
    def stored_splits(self) -> dict[str, int]:
        return self.sizes | ({PRACTICE: self.practice} if self.practice else {})

    @property
    def size_option(self) -> str:
        """The --size that gives these splits."""
        train, validation, test = (self.sizes[s] for s in ("train", "validation", "test"))
        usual = train == 8 * validation == 8 * test
        return str(self.size) if usual else f"{train}/{validation}/{test}"

    def essentials(self) -> "Design":
        """Without where its files lie and how their code reads, neither of which alters a row."""
        stored = self.model_dump(mode="json", include=set(Design.model_fields))
        stored["task"] |= {"folder": "", "source_digest": None, "techniques": []}
        for source in filter(None, [*stored["graphs"], stored["data"]]):
            source["file"] = ""
        return Design.model_validate(stored)

    def question(self, technique: TechniqueInfo | None) -> str:
        parts = (technique.legend if technique else "", self.task.question)
        return " ".join([*filter(None, parts), self.task.labels.answer_form])

    def arguments(self, techniques: dict[str, TechniqueInfo]) -> str:
        """What follows `vizbench generate` or `vizbench compare` to get this dataset again."""
        words = [self.task.folder + self.task.spec]
        if not any(technique.comes_with_task for technique in techniques.values()):
            for config, technique in techniques.items():
                spec = technique.command_spec
                words += ["-t", config if config == spec else f"{config}={spec}"]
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
    digest: str = ""
    """Of a practice shard's rows, which its config's digest leaves out."""

    @property
    def name(self) -> str:
        return f"{self.split}-{self.number:05d}.parquet"


class Drawing(TechniqueInfo):
    """A technique as it stands in a dataset."""

    first_images_digest: str
    """Of the first pictures, each fitted to the canvas by itself."""
    helpers: dict[str, str] = Field(default_factory=dict)
    """The SHA-256 of each of the user's other files that it imported."""
    scale: float | None = None
    """What its pictures were scaled by. None if it draws to the size that it is given."""
    detail: Detail | None = None
    measures: list[str] = Field(default_factory=list)
    """The names of the numbers that it returns with each picture."""


class DatasetManifest(Manifest, Design):
    FILE = "vizbench.json"
    KIND = "dataset"
    FORMAT = 2

    versions: dict[str, str]
    techniques: dict[SafeName, Drawing] = {}
    channels: dict[str, int] = {}
    digests: dict[SafeName, str] = {}
    shards: dict[SafeName, list[Shard]] = {}
    audit: Audit | None = None

    @classmethod
    def migrated(cls, stored: dict[str, Any], version: int) -> dict[str, Any]:
        return stored  # format 2 only adds keys, whose defaults say what format 1 meant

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
