"""How a simulated participant learns to answer from features: ridge regression."""

import numpy as np
from numpy.typing import NDArray

from vizbench.core.labels import Labels

PENALTIES = np.logspace(-3, 1, 9)
CELL_COMPONENTS = 24
CELL_GROUPS = 4


def participant_answers(
    practice: NDArray,
    known: NDArray,
    test: NDArray,
    labels: Labels,
    noise: float,
    rng: np.random.Generator,
) -> NDArray:
    """`known` are the labels of the `practice` features. `noise` is its length in a picture's."""
    centre = practice.mean(axis=0)
    practice, test = (_noisy(features - centre, noise, rng) for features in (practice, test))
    spread = float((practice**2).sum(axis=1).mean()) or 1.0
    among, across = ((x @ practice.T).astype(np.float64) / spread + 1 for x in (practice, test))
    values = np.array(labels.values)
    targets = known[:, None] if labels.is_quantity else known[:, None] == values
    mean = targets.mean(axis=0)
    said = across @ ridge_weights(among, targets - mean) + mean
    if not labels.is_quantity:
        return values[said.argmax(axis=1)]
    if labels.kind == "real":
        return said[:, 0].clip(values[0], values[-1])
    return values[np.abs(said - values).argmin(axis=1)]


def ridge_weights(kernel: NDArray, targets: NDArray) -> NDArray:
    """The weight of each example, under the penalty with the least leave-one-out error."""
    scales, axes = np.linalg.eigh(kernel)
    projected, best = axes.T @ targets, (np.inf, targets)
    for penalty in PENALTIES:
        inverse = 1 / (scales + penalty)
        weights = axes @ (inverse[:, None] * projected)
        left_out = weights / (axes**2 @ inverse)[:, None]
        best = min(best, ((left_out**2).mean(), weights), key=lambda pair: pair[0])
    return best[1]


def _noisy(features: NDArray, noise: float, rng: np.random.Generator) -> NDArray:
    # Uniform numbers are four times as quick as normal ones, and their sums are normal too.
    width = np.float32(noise * (12 / features.shape[-1]) ** 0.5)
    return features + width * (rng.random(features.shape, np.float32) - np.float32(0.5))


def cell_components(
    practice: NDArray, test: NDArray, noise: float
) -> tuple[NDArray, NDArray, float]:
    """The main ways in which the cells of a picture differ, and the noise that falls on those."""
    practice, test = (cells - cells.mean(axis=1, keepdims=True) for cells in (practice, test))
    flat = practice.reshape(-1, practice.shape[2])
    axes = np.linalg.eigh(flat.T @ flat)[1][:, ::-1][:, :CELL_COMPONENTS].copy()
    return practice @ axes, test @ axes, noise * (axes.shape[1] / len(axes)) ** 0.5


def cell_answers(
    practice: NDArray, known: NDArray, test: NDArray, noise: float, rng: np.random.Generator
) -> NDArray:
    """One read-out judges every cell, since a few trials cover few places."""
    seen, asked = (_cell_cues(_noisy(cells, noise, rng)) for cells in (practice, test))
    rows = seen.reshape(-1, seen.shape[2]).astype(np.float64)
    is_answer = (known[:, None] == np.arange(seen.shape[1])).ravel()
    spread = rows.T @ rows
    penalty = np.diag(PENALTIES[0] * spread.diagonal() + 1e-12)
    return (asked @ np.linalg.solve(spread + penalty, rows.T @ is_answer)).argmax(axis=1)


def _cell_cues(cells: NDArray) -> NDArray:
    """How a cell looks, and how far it is from the likest other cell, in all and in parts."""
    cues = [cells, np.abs(cells)]
    for part in (cells, *np.array_split(cells, CELL_GROUPS, axis=2)):
        squares = (part**2).sum(axis=2)
        distances = squares[:, :, None] + squares[:, None] - 2 * part @ part.transpose(0, 2, 1)
        distances[:, np.arange(cells.shape[1]), np.arange(cells.shape[1])] = np.inf
        cues.append(np.sqrt(distances.min(axis=2, keepdims=True).clip(0)))
    joined = np.concatenate(cues, axis=2)
    return joined - joined.mean(axis=1, keepdims=True)
