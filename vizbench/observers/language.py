"""Observers that are asked the dataset's question in words, and reply in words."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import ClassVar

from vizbench.core.errors import first_few
from vizbench.execution.progress import note
from vizbench.files.answers import answer_in
from vizbench.observers.asked import write_answers
from vizbench.observers.base import Observer, ReportShare, RunJob
from vizbench.observers.replies import Question, Reply, ReplyLog
from vizbench.store.dataset_manifest import TaskInfo

NEEDS = (250, 200)
"""Practice pictures, from which only the audit learns, and test pictures."""
Replies = Generator[tuple[Question, Reply], None, None]


@dataclass(frozen=True)
class LanguageModel(ABC):
    """What `KIND:NAME` stands for. A subclass's other fields are its options."""

    PACING: ClassVar[tuple[str, ...]] = ()
    """The options that change how fast replies come, and not what they say."""
    LIBRARIES: ClassVar[tuple[str, ...]] = ()

    name: str

    @abstractmethod
    def version(self) -> str:
        """What stands for its weights, if that can be known. Raises if it cannot be used here."""

    @abstractmethod
    def description(self) -> str:
        """How it is asked, in a sentence for the methods paragraph."""

    @abstractmethod
    def replies(self, questions: Sequence[Question], device: str, threads: int) -> Replies:
        """Each question with its reply, as they come. Raises after the last if any got none."""

    def source(self) -> str:
        """The server that new replies would come from, if any."""
        return ""


@dataclass(frozen=True, kw_only=True)
class LanguageObserver(Observer):
    """Its runs are scored anew each time from the stored replies, and only the rest is asked."""

    SEEDS_SHARE_WORK = True
    TECHNIQUES_SHARE_WORK = True

    model: LanguageModel

    def prepare(self, task: TaskInfo, device: str) -> None:
        """Weights and servers are needed only once a reply turns out to be missing."""

    def observe(self, jobs: Sequence[RunJob], report_share: ReportShare) -> None:
        asked = [(job, self._questions(job), ReplyLog(job.folder)) for job in jobs]
        self._ask_the_rest(asked, report_share)
        for job, questions, log in asked:
            self._score(job, [log.by_key[q.key] for q in questions])

    def _questions(self, job: RunJob) -> list[Question]:
        design, who = job.dataset.manifest, f"{self.choice.spec} {self.version}".strip()
        prompt = design.question(design.techniques[job.config])
        pairs = zip(job.rows("test")["id"].tolist(), job.pngs("test"), strict=True)
        return [Question(item, prompt, png, who) for item, png in pairs]

    def _ask_the_rest(
        self, asked: Sequence[tuple[RunJob, list[Question], ReplyLog]], report_share: ReportShare
    ) -> None:
        stored = {key: reply for *_, log in asked for key, reply in log.by_key.items()}
        waiting: dict[str, list[tuple[Question, ReplyLog]]] = defaultdict(list)
        reused: Counter[str] = Counter()
        for _, questions, log in asked:
            for question in questions:
                if reply := stored.get(question.key):
                    reused[reply.source] += 1
                    if question.key not in log.by_key:
                        log.add(question, reply)
                else:  # pictures that are alike are asked about once
                    waiting[question.key].append((question, log))
        if reused:
            note(f"{reused.total():,} stored replies of {self.choice.spec} are reused.")
        if (source := self.model.source()) and (others := sorted(reused.keys() - {source})):
            note(
                f"Some came from {first_few(others)}, not from {source}. If that was another "
                "model of the same name, use another --out."
            )
        if not waiting:
            return
        first, questions = asked[0][0], [alike[0][0] for alike in waiting.values()]
        with closing(self.model.replies(questions, first.device, first.threads)) as replies:
            for done, (question, reply) in enumerate(replies, start=1):
                for alike, log in waiting[question.key]:
                    log.add(alike, reply)
                report_share(done / len(questions))

    def _score(self, job: RunJob, replies: Sequence[Reply]) -> None:
        task = job.dataset.manifest.task
        # What is left of a reply that was cut off may end in the 3 of 37.
        answers = [
            answer_in(r.text, task.labels, task.question) if r.ending == "complete" else None
            for r in replies
        ]
        prompt = f'the technique\'s legend, followed by "{job.dataset.manifest.question(None)}"'
        described = replace(self, description=f"{self.description} Its prompt was {prompt}")
        write_answers(replace(job, observer=described), answers, self.model.LIBRARIES)
        if unreadable := answers.count(None):
            endings = Counter(reply.ending for reply in replies if reply.ending != "complete")
            causes = "".join(f", {count:,} {ending}" for ending, count in endings.items())
            note(
                f"On {job.config}, {unreadable / len(answers):.1%} of the replies hold no one "
                f"answer ({unreadable:,} of {len(answers):,}{causes}), and count as wrong."
                + " A higher :max_tokens=N leaves more room."
                * ("cut off" in endings)
            )
