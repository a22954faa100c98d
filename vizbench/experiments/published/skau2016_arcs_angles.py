"""Pies and donuts, and each of their cues alone."""

from vizbench.experiments.studies import Condition, Experiment, Study

PIE = "pie:radius=150,rotation=random"

study = Study(
    credit="Skau and Kosara, Arcs, Angles, or Areas, EuroVis 2016, study 1. Means from the data "
    "in dwskau/arcs-angles-area.",
    redrawing="People's means are corrected for those who reported the complement, as in the "
    "paper. The observer's answers count as they are.",
    conventional=["pie"],
    ceiling=0.91,
    experiments=[
        Experiment(
            "part-of-whole",
            "part-of-whole:parts=2,pixels=358",
            "log_error",
            {
                "pie": Condition(PIE, 0.99995, 0.080022, 92),
                "donut": Condition(f"{PIE},hole=0.5", 1.0433, 0.082746, 92),
                "arc": Condition(f"{PIE},form=arc", 1.2938, 0.072993, 92),
                "area": Condition(f"{PIE},form=area", 1.2996, 0.081522, 92),
                "pie-angle": Condition(f"{PIE},form=angle", 1.9673, 0.13369, 92),
                "donut-angle": Condition(f"{PIE},form=angle,hole=0.5", 2.2749, 0.13138, 92),
            },
            ties=[("pie", "donut"), ("arc", "area")],
        )
    ],
)
