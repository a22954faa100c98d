"""Donuts with six sizes of hole."""

from itertools import combinations

from vizbench.experiments.studies import Condition, Experiment, Study

LOG_ERRORS = {
    0: (1.2049, 0.073607),
    30: (1.0379, 0.073053),
    60: (1.1784, 0.078551),
    90: (1.236, 0.072239),
    120: (1.1361, 0.080454),
    150: (1.469, 0.077943),
}
"""By the hole's radius in pixels."""
CONDITIONS = {
    f"hole-{hole}": Condition(f"pie:radius=155,rotation=random,hole={hole / 155:.3f}", *found, 93)
    for hole, found in LOG_ERRORS.items()
}

study = Study(
    credit="Skau and Kosara, Arcs, Angles, or Areas, EuroVis 2016, study 2. Means from the data "
    "in dwskau/donut-radii.",
    conventional=["hole-0"],
    ceiling=0.62,
    experiments=[
        Experiment(
            "part-of-whole",
            "part-of-whole:parts=2,pixels=358",
            "log_error",
            CONDITIONS,
            ties=list(combinations(list(CONDITIONS)[:-1], 2)),
        )
    ],
)
