"""Draw docs/gallery.md: every built-in task with its default techniques, and every option."""

from pathlib import Path
from typing import get_args

import vizbench
from vizbench.graphs.layouts import Layout
from vizbench.graphs.orderings import Ordering
from vizbench.techniques.palettes import PALETTES

DOCS = Path(__file__).parents[1] / "docs"
CHOICES = {
    "node-link": ("shortest-path", "layout", get_args(Layout)),
    "matrix": ("shortest-path", "order", get_args(Ordering)),
    "grid": ("outliers", "palette", tuple(PALETTES)),
}
EXAMPLES = {
    "node-link-styles": (
        "shortest-path",
        "node-link:width=3,opacity=0.4 node-link:curvature=0.3 "
        "node-link:node_size=9,node_color=steelblue,edge_color=aaa,highlight_color=red",
    ),
    "direction": ("shortest-path:directed=true", ""),
    "point-channels": (
        "compare-values",
        "points:x=value points:color=other points:row=category points:size=other,filled=false",
    ),
    "two-series": ("correlation", "lines:stacked=true areas:stacked=true donut"),
    "pie-cues": (
        "part-of-whole:parts=2",
        "pie:form=arc pie:form=angle donut:form=angle pie:form=area",
    ),
}


def picture(name, sheet):
    path = DOCS / "pictures" / f"{name}.png"
    path.parent.mkdir(exist_ok=True)
    sheet.quantize(64, dither=0).save(path, optimize=True)
    return f"![{name}](pictures/{path.name})"


def options(entry):
    return f" Options: `{entry['options']}`." if entry["options"] else ""


def main():
    listed = vizbench.catalogue()
    parts = [
        "# Gallery",
        "Drawn by `python scripts/gallery.py`. Every task also takes `pixels=N` or "
        "`pixels=WIDTHxHEIGHT`.",
    ]
    for task in listed["tasks"]:
        about = f"{task['summary']} Sensitive to: {task['sensitive to']}.{options(task)}"
        sheet = vizbench.show(task["name"], count=4)
        parts += [f"## {task['name']}", about, picture(task["name"], sheet)]
    parts += ["## Techniques"]
    parts += [
        "\n".join(f"- `{t['name']}`: {t['summary']}{options(t)}" for t in listed["techniques"])
    ]
    parts += [
        "The options are explained in [graph drawings](graph-drawings.md) and "
        "[tables](tables.md). A palette can be hex values, as in "
        "`palette=1b9e77-d95f02-7570b3-e7298a-66a61e-e6ab02-a6761d`."
    ]
    for technique, (task, option, values) in CHOICES.items():
        specs = {value: f"{technique}:{option}={value}" for value in values if value != "file"}
        sheet = vizbench.show(task, specs, count=4)
        parts += [f"### {technique}:{option}", picture(f"{technique}-{option}", sheet)]
    for name, (task, specs) in EXAMPLES.items():
        sheet = vizbench.show(task, specs.split() or None, count=3)
        shown = ", ".join(f"`{spec}`" for spec in specs.split()) or "its default techniques"
        parts += [f"### {name}", f"`{task}` with {shown}.", picture(name, sheet)]
    (DOCS / "gallery.md").write_text("\n\n".join(parts) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
