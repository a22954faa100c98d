"""An observer that has answered elsewhere: a table of `technique`, `id` and `prediction`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from vizbench.core.errors import VizbenchError, first_few
from vizbench.core.paths import portable_folder
from vizbench.core.plugins import file_digest
from vizbench.files.answers import COLUMNS, answers_for, read_answer_table
from vizbench.files.tables import Table
from vizbench.observers.asked import write_answers
from vizbench.observers.base import Observer, ReportShare, RunJob
from vizbench.store.dataset_manifest import TaskInfo
from vizbench.store.run import ModelChoice

TECHNIQUE, SEED = "technique", "seed"


@dataclass(frozen=True, kw_only=True)
class TableObserver(Observer):
    SEEDS_SHARE_WORK = True

    table: Table
    replicates: list[str]
    """The values of the optional column `seed`, each of which answers every item."""

    @classmethod
    def of(cls, name: str) -> Self:
        path = Path(name).expanduser()
        table = read_answer_table(path, [TECHNIQUE, *COLUMNS])
        replicates = sorted(set(table.columns.get(SEED, ())), key=lambda cell: (len(cell), cell))
        shown = portable_folder(path) + path.name
        return cls(
            choice=ModelChoice(name=shown, options={}, pretrained=False, origin="file"),
            version=file_digest(path),
            varies=f"the column {SEED}" if len(replicates) > 1 else "",
            seeds=max(len(replicates), 1),
            table=table,
            replicates=replicates,
        )

    def prepare(self, task: TaskInfo, device: str) -> None:
        """The table has been read already."""

    def observe(self, jobs: Sequence[RunJob], report_share: ReportShare) -> None:
        config, named = jobs[0].config, self.table.columns[TECHNIQUE]
        table = self.table.where([cell.lower() == config.lower() for cell in named])
        if not table.lines:
            raise VizbenchError(
                f"{table.name} has no answers for {config}; its techniques are "
                f"{first_few(sorted(set(named)))}. Add them, or choose techniques with -t."
            )
        for job in jobs:
            own, what = table, f"the test split of {config}"
            if len(self.replicates) > 1:
                seed = self.replicates[job.settings.seed]
                own = table.where([cell == seed for cell in table.columns[SEED]])
                what += f" with seed {seed}"
            ids = job.dataset.rows("test", ["id"])["id"].tolist()
            task, items = job.dataset.manifest.task, job.settings.items
            said = answers_for(own, "test", ids, task.labels, items, what, task.question)
            write_answers(job, said)
