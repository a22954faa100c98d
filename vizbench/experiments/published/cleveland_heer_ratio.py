"""Position against length and angle, in the laboratory and again with crowd workers."""

from vizbench.experiments.studies import Condition, Experiment, Study


def _experiment(name: str, log_errors: dict[str, tuple[float, float]]) -> Experiment:
    conditions = {design: Condition(design, *found) for design, found in log_errors.items()}
    return Experiment(name, "ratio", "log_error", conditions)


study = Study(
    credit="Cleveland and McGill 1984, and Heer and Bostock 2010. Means as copied by Haehn and "
    "colleagues in Rhoana/perception.",
    redrawing="The charts follow the papers' descriptions. The pie and its bar chart have ten "
    "parts where people saw five. People's figures are midmeans.",
    conventional=["bars-adjacent", "bars-separated"],
    experiments=[
        _experiment(
            "cleveland1984-position-length",
            {
                "bars-adjacent": (1.4, 0.071429),
                "stacked-aligned": (1.72, 0.10204),
                "bars-separated": (1.84, 0.081633),
                "stacked-unaligned": (2.35, 0.089286),
                "stacked-same-bar": (2.72, 0.079082),
            },
        ),
        _experiment(
            "heer2010-position-length",
            {
                "bars-adjacent": (1.25, 0.12755),
                "stacked-aligned": (1.39, 0.089286),
                "bars-separated": (1.56, 0.12755),
                "stacked-unaligned": (1.96, 0.11735),
                "stacked-same-bar": (2.24, 0.12245),
            },
        ),
        _experiment(
            "cleveland1984-position-angle",
            {"bars-separated": (1.035, 0.063776), "pie": (2.05, 0.058673)},
        ),
    ],
)
