"""Observers that are functions: they are shown the trials, and return their answers."""

import inspect
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from vizbench.core.errors import VizbenchError
from vizbench.core.labels import Label, Labels
from vizbench.core.observer import Declaration, Trials
from vizbench.core.pixels import Pixels, as_rgb
from vizbench.core.plugins import blamed_on, global_generators_kept, seed_global_generators
from vizbench.core.registry import at_home
from vizbench.core.scoring import LARGEST_ANSWER, Answered
from vizbench.core.streams import stream
from vizbench.files.answers import answer_in
from vizbench.observers.base import Observer, ReportShare, RunJob
from vizbench.store import png
from vizbench.store.dataset_manifest import TaskInfo
from vizbench.store.folders import write_files
from vizbench.store.manifests import library_versions
from vizbench.store.run import PREDICTIONS, RUN_FILES, RunManifest
from vizbench.store.shards import write_shard

RANDOM = ("rng", "rngs")
SUPPLIED = (*RANDOM, "threads")


class Pictures(Sequence[Pixels]):
    """Decoded when they are looked at, since thousands would not fit in memory."""

    def __init__(self, pngs: list[bytes]) -> None:
        self.pngs = pngs

    def __len__(self) -> int:
        return len(self.pngs)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return Pictures(self.pngs[at])
        return as_rgb(png.decode(self.pngs[at]))


@dataclass(frozen=True, kw_only=True)
class AskedObserver(Observer):
    SEEDS_SHARE_WORK = True

    look: Callable[..., Any]
    options: dict[str, Any]
    declared: Declaration
    home: Any = None

    def prepare(self, task: TaskInfo, device: str) -> None:
        if self.declared.prepare:
            with at_home(self.home):
                self.declared.prepare(self.options)

    def observe(self, jobs: Sequence[RunJob], report_share: ReportShare) -> None:
        seeds, first = [job.settings.seed for job in jobs], jobs[0]
        question = first.dataset.manifest.task.question
        takes = inspect.signature(self.look).parameters
        rngs = [stream("observer", seed) for seed in seeds]
        # A function that takes `rngs` answers for all seeds at once, and can share their work.
        calls: list[tuple[Sequence[RunJob], dict[str, Any]]] = [(jobs, {"rngs": rngs})]
        if "rngs" not in takes:
            calls = [([job], {"rng": rng}) for job, rng in zip(jobs, rngs, strict=True)]
        for done, (answered, offered) in enumerate(calls, start=1):
            offered["threads"] = first.threads
            trials, given = self._trials(first), {n: v for n, v in offered.items() if n in takes}
            with (
                blamed_on(f"Asking {self.choice.spec} about {first.config}"),
                at_home(self.home),
                global_generators_kept(),
            ):
                seed_global_generators(f"observer {answered[0].settings.seed}")
                said = self.look(trials, **given, **self.options)
                rows = list(said) if "rngs" in takes else [said]
                if len(rows) != len(answered):
                    raise VizbenchError("it must return a list of answers for each of `rngs`.")
                answers = [_as_answers(row, trials, question) for row in rows]
            for job, row in zip(answered, answers, strict=True):
                write_answers(job, row)
            report_share(done / len(calls))

    def _trials(self, job: RunJob) -> Trials:
        design, count = job.dataset.manifest, self.declared.practice
        return Trials(
            question=design.question(design.techniques[job.config]),
            labels=design.task.labels,
            practice=Pictures(job.pngs("train", count)),
            practice_labels=job.rows("train")["label"][:count].copy(),
            pictures=Pictures(job.pngs("test")),
            ids=job.rows("test")["id"].tolist(),
            technique=job.config,
            device=job.device,
        )


def _as_answers(said: Any, trials: Trials, question: str) -> list[Label | None]:
    if isinstance(said, str) or not hasattr(said, "__iter__"):
        raise VizbenchError(f"it returned a {type(said).__name__}. Return a list of answers.")
    said = said.tolist() if hasattr(said, "tolist") else list(said)
    if len(said) != len(trials.pictures):
        raise VizbenchError(
            f"it gave {len(said):,} answers for {len(trials.pictures):,} pictures. Return one for "
            "each of `trials.pictures`, or None where there is none."
        )
    return [_as_answer(one, trials.labels, question) for one in said]


def _as_answer(said: Any, labels: Labels, question: str) -> Label | None:
    said = said.item() if getattr(said, "ndim", None) == 0 else said
    if labels.kind != "nominal" and type(said) in (int, float):
        return said if abs(said) <= LARGEST_ANSWER else None
    return None if said is None else answer_in(str(said), labels, question)


def write_answers(
    job: RunJob, answers: Sequence[Label | None], libraries: Sequence[str] | None = None
) -> None:
    rows, labels = job.rows("test"), job.dataset.manifest.task.labels
    if replaced := job.stored:  # a network's files must not pass for this observer's
        write_files(job.folder, RunManifest.KIND, {}, job.overwrite, ["README.md"])
        for name in (RunManifest.FILE, *(n for n in RUN_FILES if n in replaced.manifest.digests)):
            (job.folder / name).unlink(missing_ok=True)
    whole = all(isinstance(answer, int) for answer in answers if answer is not None)
    kind = pa.string() if labels.kind == "nominal" else pa.int64() if whole else pa.float64()
    columns = {"id": rows["id"], "split": np.full(len(answers), "test"), "label": rows["label"]}
    write_shard(
        job.folder / PREDICTIONS, pa.table(columns | {"prediction": pa.array(answers, kind)})
    )
    metrics = Answered.of(labels, rows["label"], answers).scores(labels.metrics)
    versions = library_versions(*libraries or (n for n in ("torch", "timm") if n in sys.modules))
    job.manifest([PREDICTIONS], metrics=metrics, versions=versions).write(job.folder)
