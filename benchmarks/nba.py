"""The NBA's 2014-15 box scores, collected by Jae Bradley, as the tables of `vizbench sets`.

`python benchmarks/nba.py BOX_SCORES.csv FOLDER` writes them: what is known before 1 March 2015,
and the later games to predict. A set is one team in one game, weighted by seconds played.
"""

import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vizbench.files.tables import read_table, write_csv

SPLIT_DAY = "2015-03-01"
STATS = ["fg", "fga", "fg3", "fg3a", "ft", "fta", "orb", "drb", "ast", "stl", "blk", "tov", "pf"]
STATS += ["pts"]
# Rates from a few minutes are noise, so every player starts with this much of the league's average.
PRIOR_SECONDS = 6000


@dataclass
class Season:
    members: list[dict]
    sets: list[dict]
    outcomes: list[dict]
    later_sets: list[dict]
    later_outcomes: list[dict]


def season(box_scores, split_day=SPLIT_DAY, end_day="9999"):
    """Nothing from `split_day` on reaches the features. A later debutant is an average player."""
    table = read_table(box_scores, ["date", "team", "opponent", "seconds"])
    table = table.where([day < end_day for day in table.columns["date"]])
    column = table.columns
    players = [f"{a} {b}" for a, b in zip(column["first_name"], column["last_name"], strict=True)]
    counts = np.column_stack([table.numbers(name) for name in ["seconds", *STATS]])
    early = np.array(column["date"]) < split_day

    totals = {player: np.zeros(counts.shape[1]) for player in players}
    sets, points, games = {True: [], False: []}, defaultdict(float), {}
    for row, player in enumerate(players):
        day, team = column["date"][row], column["team"][row]
        name = f"{team} {day}"
        totals[player] += counts[row] * early[row]
        points[name] += counts[row, -1]
        games[name] = (early[row], f"{column['opponent'][row]} {day}", column["is_home"][row])
        seat = {"set": name, "member": player, "weight": counts[row, 0], "team": team}
        sets[early[row]].append(seat)

    prior = counts[early].sum(0) * PRIOR_SECONDS / counts[early, 0].sum()
    members = []
    for player, total in totals.items():
        per_36_minutes = 36 * 60 * (total + prior)[1:] / (total + prior)[0]
        members.append({"member": player} | dict(zip(STATS, per_36_minutes.round(4), strict=True)))

    outcomes = {True: [], False: []}
    for name, (is_early, opponent, is_home) in games.items():
        outcomes[is_early].append(
            {"set": name, "opponent": opponent}
            | {"condition": "home" if is_home == "True" else "away"}
            | {"margin": points[name] - points[opponent]}
        )
    return Season(members, sets[True], outcomes[True], sets[False], outcomes[False])


def whole_teams(season):
    """The tables with one set for each team, weighted by its players' seconds over all games."""
    seconds = defaultdict(float)
    for seat in season.sets:
        seconds[seat["team"], seat["member"]] += seat["weight"]
    sets = [
        {"set": team, "member": member, "weight": weight}
        for (team, member), weight in seconds.items()
    ]
    outcomes = [
        game | {side: game[side].split()[0] for side in ("set", "opponent")}
        for game in season.outcomes
    ]
    return {"members": season.members, "sets": sets, "outcomes": outcomes}


def mean_margins(outcomes):
    margins = defaultdict(list)
    for game in outcomes:
        margins[game["set"]].append(game["margin"])
    return {team: np.mean(own) for team, own in margins.items()}


if __name__ == "__main__":
    for name, rows in vars(season(sys.argv[1])).items():
        write_csv(Path(sys.argv[2], f"{name}.csv"), rows)
