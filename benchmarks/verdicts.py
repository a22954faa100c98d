"""False winners and power of the ranking and the winner maps, in seeded simulations.

    python benchmarks/verdicts.py [TRIALS]

The peer is the usual rule: Welch's and the paired interval combined, Bonferroni over all pairs.
"""

import sys
from itertools import combinations

import numpy as np
from scipy.special import stdtrit

from vizbench.analysis.contests import Contest
from vizbench.analysis.intervals import ALPHA, Sample
from vizbench.analysis.winner_map import cell_differences
from vizbench.core.scoring import has_learned

SEEDS, CELLS = 3, 4


def normal(seed_noise, item_noise):
    def draw(rng, technique, lead):
        noise = seed_noise[min(technique, len(seed_noise) - 1)]
        shared = lead + rng.normal(0, noise, (SEEDS, 1)) + rng.normal(0, item_noise, 100)
        return shared + rng.normal(0, 0.5, (SEEDS, 100)), None, True

    return draw


def near_ceiling(rng, technique, lead):
    """A few items are hard, and most seeds miss those."""
    hard = rng.random(1000) < 0.02 - lead
    return 1.0 - hard * (rng.random((SEEDS, 1000)) < 0.8), None, True


def at_ceiling(rng, technique, lead):
    """All seeds miss the same few items."""
    return np.tile(1.0 * (rng.random(1000) > 0.004 - lead), (SEEDS, 1)), None, True


def failing_seeds(rng, technique, lead):
    """One seed in five stays at chance."""
    accuracy = np.where(rng.random((SEEDS, 1)) < 0.2, 0.5, 0.8 + lead)
    scores = 1.0 * (rng.random((SEEDS, 400)) < accuracy)
    return scores, None, has_learned(2 * scores - 1)


def shared_graphs(rng, technique, lead):
    graphs = np.arange(100) % 5
    return lead + rng.normal(0, 0.3, 5)[graphs] + rng.normal(0, 0.5, (SEEDS, 100)), graphs, True


# How the scores come about, and the lead of the first technique when power is measured.
CASES = {
    "Seeds dominate": (normal([1.0], 0.1), 4.0),
    "Items dominate": (normal([0.0], 3.0), 1.6),
    "Both count": (normal([0.2], 2.0), 1.3),
    "One technique is noisy": (normal([1.0, 0.0], 0.1), 4.0),
    "Binary, 98% right": (near_ceiling, 0.018),
    "Binary, 99.6% right": (at_ceiling, 0.004),
    "Seeds sometimes fail": (failing_seeds, 0.15),
    "Items share five graphs": (shared_graphs, 0.9),
}


def simulated(rng, draw, count, lead=0.0):
    drawn = {str(at): draw(rng, at, lead * (at == 0)) for at in range(count)}
    samples = {name: Sample(scores, groups, True) for name, (scores, groups, _) in drawn.items()}
    return Contest("r2", samples, [name for name in drawn if drawn[name][2]])


def winners(contest):
    tests = contest.tests(ALPHA).items()
    return [contest.winner(*pair, contest.difference(*pair, test.alpha)) for pair, test in tests]


def map_winners(contest):
    """Of a map of each technique against the best."""
    n_items = len(contest.samples["0"].by_item)
    masks = [np.arange(n_items) % CELLS == cell for cell in range(CELLS)]
    best = (contest.best_first or ["0"])[0]
    pairs = [(name, best) for name in contest.samples if name != best]
    chosen_from = len(contest.samples) * (len(contest.samples) - 1) // 2
    found = cell_differences(contest, pairs, masks, ALPHA / chosen_from)
    return [winner for cells in found.values() for _, winner in cells]


def usual_winners(contest):
    pairs, found = list(combinations(contest.samples, 2)), []
    for a, b in pairs:
        first, second = contest.samples[a].scores, contest.samples[b].scores
        gap, level = first - second, 1 - ALPHA / len(pairs) / 2
        residual = gap - gap.mean(0) - gap.mean(1, keepdims=True) + gap.mean()
        ms_residual = (residual**2).sum() / ((SEEDS - 1) * (gap.shape[1] - 1))
        items = max(SEEDS * gap.mean(0).var(ddof=1) - ms_residual, 0) / gap.size
        squared = stdtrit(gap.shape[1] - 1, level) ** 2 * items
        seeds = np.array([first.mean(1).var(ddof=1), second.mean(1).var(ddof=1)])
        if seeds.any():
            welch = (SEEDS - 1) * seeds.sum() ** 2 / (seeds**2).sum()
            squared += stdtrit(welch, level) ** 2 * seeds.sum() / SEEDS
        decided = gap.mean() ** 2 > squared and {a, b} & set(contest.learned)
        found.append((a if gap.mean() > 0 else b) if decided else None)
    return found


def main(trials=1000):
    print("| Noise | Techniques | False winners | In a map | Usual rule | Power | Usual rule |")
    print("|---|---|---|---|---|---|---|")
    for name, (draw, lead) in CASES.items():
        for count in (2, 4, 9):
            rng = np.random.default_rng(count)
            equal = [simulated(rng, draw, count) for _ in range(trials)]
            led = [simulated(rng, draw, count, lead) for _ in range(trials // 4)]
            rules = (winners, map_winners, usual_winners)
            shares = [np.mean([any(rule(contest)) for contest in equal]) for rule in rules]
            for rule in (winners, usual_winners):
                shares.append(np.mean([rule(contest).count("0") == count - 1 for contest in led]))
            cells = [name, str(count), *(f"{share:.1%}" for share in shares)]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
