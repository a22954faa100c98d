"""How a simulated participant learns to answer from features: ridge regression."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from vizbench.core.labels import Labels

PENALTIES = np.logspace(-3, 1, 9)
CELL_COMPONENTS = 24
CELL_GROUPS = 4


def similarities(practice: NDArray, test: NDArray) -> NDArray:
    """The kernel between all pictures, practice first, and the practice pictures."""
    centred = np.concatenate([practice, test]) - practice.mean(axis=0)
    products = (centred @ centred[: len(practice)].T).astype(np.float64)
    return products / (products.diagonal().mean() or 1.0) + 1


def participant_answers(
    kernels: Sequence[NDArray],
    own: NDArray,
    known: NDArray,
    labels: Labels,
    noise: float,
    rng: np.random.Generator,
) -> NDArray:
    """Attend to the one cue that served best in practice.

    `kernels` has each cue's `similarities`. `known` are the labels of the `own` practice pictures.
    """
    values = np.array(labels.values)
    targets = known[:, None] if labels.is_quantity else known[:, None] == values
    mean = targets.mean(axis=0)
    fits = [(*ridge_fit(kernel[np.ix_(own, own)], targets - mean), kernel) for kernel in kernels]
    _, weights, kernel = min(fits, key=lambda fit: fit[0])
    said = _noisy(kernel[kernel.shape[1] :, own] @ weights + mean, noise * targets.std(), rng)
    if not labels.is_quantity:
        return values[said.argmax(axis=1)]
    if labels.kind == "real":
        return said[:, 0].clip(values[0], values[-1])
    return values[np.abs(said - values).argmin(axis=1)]


def ridge_fit(kernel: NDArray, targets: NDArray) -> tuple[float, NDArray]:
    """The least leave-one-out error of any penalty, and the weight of each example under it."""
    scales, axes = np.linalg.eigh(kernel)
    projected, best = axes.T @ targets, (np.inf, targets)
    for penalty in PENALTIES:
        inverse = 1 / (scales + penalty)
        weights = axes @ (inverse[:, None] * projected)
        left_out = weights / (axes**2 @ inverse)[:, None]
        best = min(best, ((left_out**2).mean(), weights), key=lambda pair: pair[0])
    return best


def _noisy(judgments: NDArray, spread: float, rng: np.random.Generator) -> NDArray:
    return judgments + spread * rng.standard_normal(judgments.shape)


def cell_cues(practice: NDArray, test: NDArray) -> tuple[NDArray, NDArray]:
    """From the main ways in which the cells of a picture differ."""
    practice, test = (cells - cells.mean(axis=1, keepdims=True) for cells in (practice, test))
    flat = practice.reshape(-1, practice.shape[2])
    axes = np.linalg.eigh(flat.T @ flat)[1][:, ::-1][:, :CELL_COMPONENTS].copy()
    return _oddness(practice @ axes), _oddness(test @ axes)


def cell_answers(
    practice: NDArray, known: NDArray, test: NDArray, noise: float, rng: np.random.Generator
) -> NDArray:
    """One read-out judges every cell by its `cell_cues`, since a few trials cover few places."""
    rows = practice.reshape(-1, practice.shape[2]).astype(np.float64)
    is_answer = (known[:, None] == np.arange(practice.shape[1])).ravel()
    spread = rows.T @ rows
    penalty = np.diag(PENALTIES[0] * spread.diagonal() + 1e-12)
    judged = test @ np.linalg.solve(spread + penalty, rows.T @ is_answer)
    return _noisy(judged, noise * is_answer.std(), rng).argmax(axis=1)


def _oddness(cells: NDArray) -> NDArray:
    """How a cell looks, and how far it is from the likest other cell, in all and in parts."""
    cues = [cells, np.abs(cells)]
    for part in (cells, *np.array_split(cells, CELL_GROUPS, axis=2)):
        squares = (part**2).sum(axis=2)
        distances = squares[:, :, None] + squares[:, None] - 2 * part @ part.transpose(0, 2, 1)
        distances[:, np.arange(cells.shape[1]), np.arange(cells.shape[1])] = np.inf
        cues.append(np.sqrt(distances.min(axis=2, keepdims=True).clip(0)))
    joined = np.concatenate(cues, axis=2)
    return joined - joined.mean(axis=1, keepdims=True)
