"""What the site's terms and marks mean, and the scale of its bars."""

import math

from vizbench.core.metrics import ERRORS
from vizbench.core.scoring import LEARNED_ABOVE
from vizbench.leaderboard.standings import Contest, Row

METRICS = {
    "accuracy": "Accuracy is the share of right answers",
    "mae": "MAE is the mean absolute error",
    "mse": "MSE is the mean squared error",
    "percent10": "percent10 is the share of answers within 10% of the right one",
    "delta10": "delta10 is the share of answers within 10 units of the right one",
}
PROBES = {
    "chance": "always the same answer",
    "parameters": "from settings that should say nothing of the answer",
    "ink": "from how many pixels have each shade",
    "thumbnail": "from a copy of 8 × 8 pixels",
    "highlight distance": "from how far apart the highlighted nodes are",
}
MARKS = {
    "colour": "It uses colour, which the task's official pictures do not.",
    "audit failed": "Its data has a fault, such as a test picture that was also trained on.",
    "shortcut": (
        "The answer can be told without reading the drawing: from its ink (how many pixels have "
        "each shade) or from a tiny copy of it."
    ),
    "not learned": f"R² or MCC is at most {LEARNED_ABOVE}, which is little better than guessing.",
    "a seed failed": "One of its training runs did not learn the task.",
}
ROUND_ENDS = (1, 2, 3, 4, 5, 6, 8, 10)


def marks_of(row: Row, contest: Contest) -> list[str]:
    fields = row.fields
    applies = {
        "colour": fields["colour"] and contest.task.channels == 1,
        "audit failed": not row.audit.passed,
        "shortcut": row.audit.shortcuts() and not contest.technique,
        "not learned": not fields["learned"],
        "a seed failed": fields["learned"] and fields["seeds_not_learned"],
    }
    return [mark for mark in MARKS if applies[mark]]


def axis_end(contest: Contest) -> float:
    """A round number beyond every score. A wide interval is cut rather than squeeze the rest."""
    worst = max(row.fields["score"] for row in contest.rows)
    if contest.task.metric not in ERRORS or not worst:
        return 1
    widest = min(max(row.fields["high"] or worst for row in contest.rows), 1.5 * worst)
    unit = 10.0 ** math.floor(math.log10(widest))
    return next(end * unit for end in ROUND_ENDS if end * unit >= widest)
