"""Everything that a set of comparable runs shows, as plain rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from vizbench.analysis.difficulty import Difficulty, analyse_difficulty
from vizbench.analysis.paper_tests import best_epoch_tests, error_tests
from vizbench.analysis.results import Results
from vizbench.analysis.verdicts import metric_rows
from vizbench.analysis.winner_map import WinnerMap, map_winners
from vizbench.store.verdicts import Conclusion, Standing, Verdict


@dataclass(frozen=True)
class Findings:
    conclusion: Conclusion
    metrics: list[dict[str, Any]]
    difficulty: Difficulty
    maps: list[WinnerMap]
    error_tests: list[dict[str, Any]]
    best_epoch_tests: list[dict[str, Any]]
    html: str
    """The conclusion with a picture of each technique."""

    @classmethod
    def of(
        cls,
        results: Results,
        conclusion: Conclusion,
        within: str | None = None,
        maps: Sequence[str] = (),
    ) -> Self:
        """Each of `maps` is a parameter, or two with a comma between them."""
        asked = [[name.strip() for name in m.split(",")] for m in maps]
        pictures = {name: data.pngs(name, "test", 1)[0] for name, data in results.datasets.items()}
        return cls(
            conclusion,
            metric_rows(results),
            analyse_difficulty(results, within),
            _maps(results, conclusion, asked) if results.pairs else [],
            error_tests(results),
            best_epoch_tests(results),
            conclusion.html(pictures, results.audit.failures),
        )

    @property
    def ranking(self) -> list[Standing]:
        return self.conclusion.ranking

    @property
    def verdicts(self) -> list[Verdict]:
        return list(self.conclusion.verdicts)

    def __repr__(self) -> str:
        return str(self.conclusion)

    def _repr_html_(self) -> str:
        return self.html


def _maps(results: Results, conclusion: Conclusion, asked: list[list[str]]) -> list[WinnerMap]:
    """By default one for each parameter, and one for the two along which differences vary most."""

    def mapped(parameters: Sequence[str]) -> list[WinnerMap]:
        return map_winners(results, conclusion.reference, parameters, not conclusion.baseline)

    if asked:
        return [found for parameters in asked for found in mapped(parameters)]
    singles = {name: mapped([name]) for name in results.parameters}
    strongest = sorted(singles, key=lambda name: -sum(map(_variation, singles[name])))[:2]
    crossed = mapped(strongest) if len(strongest) == 2 else []
    return [found for maps in (*singles.values(), crossed) for found in maps]


def _variation(single: WinnerMap) -> float:
    differences, items = np.array([(c["difference"], c["items"]) for c in single.cells]).T
    return float(np.cov(differences, aweights=items, ddof=0))
