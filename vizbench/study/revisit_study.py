"""A plan as the files of a reVISit study."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from vizbench.reporting.pages import render_page
from vizbench.store.cards import markdown_text
from vizbench.study.counterbalancing import Block
from vizbench.study.stored_plan import Plan, Trial, picture_name
from vizbench.study.trial_notes import RESPONSE_ID, Scoring, TrialNote, component_name

SCHEMA = (
    "https://raw.githubusercontent.com/revisit-studies/study/v2.4.4/src/parser/"
    "StudyConfigSchema.json"
)
CONFIG = "config.json"
GRID_PAGE = "grid.html"
STYLESHEET = "study.css"
MOST_LISTED = 10
SIDEBAR_ROOM, BUTTON_ROOM, LETTER_ROOM, BUTTON_GAP = 260, 22, 9, 32
"""In pixels. reVISit sets buttons in one row, which covers the picture if it is too long."""
WARNING_SECONDS = 5

Json = dict[str, Any]


def _text(value: object) -> str:
    """reVISit reads prompts as Markdown, and double braces as templates."""
    return re.sub(r"([{}_#~$])", r"\\\1", markdown_text(value))


def _fit_as_buttons(values: Sequence[object]) -> bool:
    buttons = sum(BUTTON_ROOM + LETTER_ROOM * len(str(value)) for value in values)
    return buttons + BUTTON_GAP * (len(values) - 1) <= SIDEBAR_ROOM


@dataclass(frozen=True)
class RevisitStudy:
    plan: Plan
    name: str
    """The study's folder in reVISit's `public/`, where every path starts."""
    groups: list[list[Block]]
    practice: int
    time_limit: float
    """In seconds; 0 for none."""
    width: int

    def files(self) -> dict[str, bytes | str]:
        plan, pages = self.plan.manifest, self._pages()
        components = {
            name: {"type": "markdown", "path": self._path(f"{name}.md"), "response": []}
            for name in pages
        }
        assets: dict[str, bytes | str] = {f"{name}.md": text for name, text in pages.items()}
        for technique in plan.legends:
            practice = plan.practice[technique][: self.practice]
            for trial in practice:
                name = component_name("practice", technique, trial.id)
                components[name] = self._practice(technique, trial)
            for trial in plan.trials:
                components[component_name("trial", technique, trial.id)] = self._trial(
                    technique, trial
                )
            shown = [picture_name(technique, trial.id) for trial in (*practice, *plan.trials)]
            assets |= {picture: self.plan.pictures[picture] for picture in shown}
        if plan.task.labels.kind == "cell":
            assets[GRID_PAGE] = render_page(__package__, f"{GRID_PAGE}.jinja")
        assets[STYLESHEET] = (files(__package__) / "templates" / STYLESHEET).read_text("utf-8")
        config = json.dumps(self._config(components), indent=1, ensure_ascii=False) + "\n"
        return {CONFIG: config, **{f"assets/{name}": data for name, data in assets.items()}}

    def _path(self, asset: str) -> str:
        return f"{self.name}/assets/{asset}"

    def _config(self, components: Json) -> Json:
        groups = [
            {"id": f"group-{number}", "order": "fixed", "components": list(map(self._block, group))}
            for number, group in enumerate(self.groups, start=1)
        ]
        # Taking the first of each row of a Latin square deals participants evenly to the groups.
        dealt = {"order": "latinSquare", "numSamples": 1, "components": groups}
        return {
            "$schema": SCHEMA,
            "studyMetadata": {
                "title": "Reading pictures of data",
                "version": "1",
                "authors": [],
                "date": "",
                "description": self.plan.manifest.task.question,
                "organizations": [],
            },
            "uiConfig": {
                "contactEmail": "",
                "logoPath": "revisitAssets/revisitLogoSquare.svg",
                "withProgressBar": True,
                "withSidebar": True,
                "nextOnEnter": True,
                "stylesheetPath": self._path(STYLESHEET),
            },
            "baseComponents": {"question": self._question()},
            "components": components,
            "sequence": {"order": "fixed", "components": ["introduction", dealt]},
        }

    def _block(self, block: Block) -> Json:
        plan, technique = self.plan.manifest, self.plan.techniques[block.technique]
        practice = plan.practice[technique][: self.practice]
        trials = [
            component_name("trial", technique, t.id) for t in plan.trials if t.set in block.sets
        ]
        steps = [
            f"instructions_{technique}",
            *(component_name("practice", technique, trial.id) for trial in practice),
            *["start"] * bool(practice),
            {"order": "random", "components": trials},
        ]
        return {"order": "fixed", "components": steps}

    def _pages(self) -> dict[str, str]:
        plan, parts = self.plan.manifest, len(self.groups[0])
        question = f"**{_text(plan.task.question)}**"
        pace = "Answer as accurately and as quickly as you can, then press Next."
        if self.time_limit:
            pace += f" After {self.time_limit:g} seconds the next picture comes by itself."
        first = f"You start with {self.practice} for practice, and are told the right answer."
        drawn = f", drawn in {parts} different ways" * (parts > 1)
        pages = {
            "introduction": [
                "# Welcome",
                f"You will see {len(plan.trials)} pictures{drawn}, with one question on each:",
                question,
                pace,
            ]
        }
        for technique, legend in plan.legends.items():
            paragraphs = ["# How to read the next pictures", _text(legend), question]
            pages[f"instructions_{technique}"] = paragraphs + [first] * bool(self.practice)
        if self.practice:
            pages["start"] = ["# The practice is over", f"From now on your answers count. {pace}"]
        return {name: "\n\n".join(filter(None, page)) + "\n" for name, page in pages.items()}

    def _question(self) -> Json:
        """What all trials share."""
        task = self.plan.manifest.task
        shared = {
            "instruction": _text(task.question),
            "instructionLocation": "sidebar",
            "nextButtonLocation": "sidebar",
            "response": [{"id": RESPONSE_ID, "location": "sidebar", **self._widget()}],
        }
        if task.labels.kind == "cell":
            return shared | {"type": "website", "path": self._path(GRID_PAGE)}
        return shared | {"type": "image", "style": {"width": f"{self.width}px"}}

    def _widget(self) -> Json:
        labels = self.plan.manifest.task.labels
        few = len(labels.values) <= MOST_LISTED
        if labels.kind == "cell":
            return {"type": "reactive", "prompt": "Click the cell in the picture."}
        if labels.kind == "nominal" or (labels.kind == "whole" and few):
            options = [{"label": _text(value), "value": str(value)} for value in labels.values]
            kind = "buttons" if _fit_as_buttons(labels.values) else "radio" if few else "dropdown"
            return {"type": kind, "prompt": "Your answer", "options": options}
        # The labels' own range is not shown: it would narrow people's guesses.
        limits = (
            {"min": 0, "max": 100} if labels.percent and float(labels.values[-1]) <= 100 else {}
        )
        return {"type": "numerical", "prompt": labels.answer_form, **limits}

    def _stimulus(self, technique: str, trial: Trial) -> Json:
        labels, picture = self.plan.manifest.task.labels, picture_name(technique, trial.id)
        answer = trial.label if self._widget()["type"] == "numerical" else str(trial.label)
        shown: Json = {"path": self._path(picture)}
        if labels.kind == "cell":
            shown = {"parameters": {"picture": picture, "side": labels.side, "width": self.width}}
        correct = [{"id": RESPONSE_ID, "answer": answer}]
        return {"baseComponent": "question", **shown, "correctAnswer": correct}

    def _practice(self, technique: str, trial: Trial) -> Json:
        component = self._stimulus(technique, trial)
        if "parameters" in component:  # "the answer is 37" would not help anyone find the cell
            component["parameters"]["solution"] = trial.label
        if self._widget()["type"] == "numerical":  # an estimate within a tenth is good
            value = float(trial.label)
            low, high = value - abs(value) / 10, value + abs(value) / 10
            component["correctAnswer"][0] |= {"acceptableLow": low, "acceptableHigh": high}
        feedback = {"provideFeedback": True, "trainingAttempts": 1, "allowFailedTraining": True}
        return component | feedback

    def _trial(self, technique: str, trial: Trial) -> Json:
        task = self.plan.manifest.task
        note = TrialNote(
            scoring=Scoring.of(task.labels, task.metric),
            truth=trial.label,
            parameters=trial.parameters,
            conditions=trial.conditions,
        )
        component = self._stimulus(technique, trial) | {"description": note.model_dump_json()}
        if self.time_limit:
            warning = min(WARNING_SECONDS, self.time_limit / 4)
            component |= {
                "nextButtonAutoAdvanceTime": round(1000 * self.time_limit),
                "nextButtonAutoAdvanceWarningTime": round(1000 * warning),
                "nextButtonAutoAdvanceWarningMessage": "{seconds} {unit} left to press Next.",
            }
        return component
