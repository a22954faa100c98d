"""Twelve ways to assign two numbers and a category to the channels of a point chart."""

from vizbench.experiments.studies import Condition, Experiment, Study

ERROR_RATES = {
    "y x color": ((0.044516, 0.0057549), (0.047021, 0.0053212)),
    "x color y": ((0.046164, 0.0052283), (0.092513, 0.0082184)),
    "x y color": ((0.046693, 0.0062734), (0.086336, 0.0076212)),
    "y x row": ((0.048438, 0.0068764), (0.088299, 0.0073345)),
    "x y row": ((0.057878, 0.006785), (0.10284, 0.0077885)),
    "x size y": ((0.061651, 0.0071672), (0.081076, 0.0077494)),
    "y color x": ((0.062622, 0.007661), (0.05063, 0.0061445)),
    "y size x": ((0.069203, 0.0073724), (0.062464, 0.0061115)),
    "size x y": ((0.18577, 0.0089508), (0.13368, 0.007659)),
    "color y x": ((0.1892, 0.010085), (0.22855, 0.0086009)),
    "size y x": ((0.20066, 0.0094372), (0.13549, 0.0078453)),
    "color x y": ((0.20328, 0.0090613), (0.22188, 0.0086117)),
}
"""By the channels of the value asked about, the other number and the category: the mean and its
standard error in reading a value, and in comparing two."""


def _experiment(task: str, column: int) -> Experiment:
    conditions = {}
    for design, results in ERROR_RATES.items():
        spec = "points:filled=false,{}=value,{}=other,{}=category".format(*design.split())
        conditions[design.replace(" ", "-")] = Condition(spec, *results[column])
    return Experiment(task, f"{task}:categories=3,rows=9-90", "error_rate", conditions)


study = Study(
    credit="Kim and Heer, Assessing Effects of Task and Data Distribution on the Effectiveness of "
    "Visual Encodings, EuroVis 2018. Means from uwdata/visual-encoding-effectiveness-data.",
    redrawing="The tables are made up, and have three categories where people also saw 10 and 20. "
    "Facets share one picture. People chose between two values; the observer names one.",
    conventional=["y-x-color", "x-y-color"],
    experiments=[_experiment("read-value", 0), _experiment("compare-values", 1)],
)
