"""What a line-up is made of, as columns for a regression.

Two dimensions cannot hold all that matters to an outcome, so predictions also use four kernels on
the line-ups themselves. Nyström's method turns each into columns, through some landmark sets.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from vizbench.sets.data import MAX_DENSITY_CELLS, WELL_OBSERVED, Items, Lineup, SetData
from vizbench.sets.maps import standard_features
from vizbench.sets.roles import emphasised

KERNELS = ("features", "blend", "roles", "members")
USUAL_LANDMARKS, MOST_LANDMARKS = 128, 512
MOST_COLUMNS = 64
"""Of a smooth kernel. That of the members needs one for each landmark."""
WEAKEST_COLUMN = 1e-6
SETS_AT_ONCE = 4096


class Makeup(NamedTuple):
    """A row for each line-up."""

    shares: csr_array
    """Of each fitted member in each role."""
    concentrations: Tensor
    """The sum of the squared shares, newcomers' too."""
    means: Tensor
    """Of the members' features, in each role."""
    spreads: Tensor
    roles: Tensor
    """Each role's share, and whether it is there at all."""


class Roster:
    """The fitted members and perhaps newcomers, who may have a fitted one's name."""

    def __init__(self, data: SetData, newcomers: Items | None = None) -> None:
        everyone = Items(features=data.members.features | (newcomers or Items()).features)
        self._indices = {name: index for index, name in enumerate(everyone.features)}
        self._features = standard_features(everyone, like=data.members).double().numpy()
        self._squares = self._features**2
        self._roles = {role: index for index, role in enumerate(data.roles)}
        self._displays, self._fitted = data.displays, len(data.members.features)

    def makeup(self, lineups: Iterable[Lineup]) -> Makeup:
        n_roles = len(self._roles)
        seats, weights, starts = [], [], [0]
        for lineup in map(emphasised, lineups) if self._displays else lineups:
            total = sum(seat.weight for seat in lineup)
            for member, weight, role in lineup:
                seats.append(self._indices[member] * n_roles + self._roles[role])
                weights.append(weight / total)
            starts.append(len(seats))
        shape = (len(starts) - 1, len(self._indices) * n_roles)
        shares = csr_array((weights, seats, starts), shape)
        by_role = [shares[:, role::n_roles] for role in range(n_roles)]
        means = [own @ self._features for own in by_role]
        variances = sum(own @ self._squares for own in by_role) - sum(means) ** 2
        roles = np.column_stack([own.sum(1) for own in by_role])
        return Makeup(
            shares[:, : self._fitted * n_roles],
            torch.from_numpy((shares * shares).sum(1)),
            torch.from_numpy(np.hstack(means)),
            torch.from_numpy(variances).clamp(min=0).sqrt(),
            torch.from_numpy(np.hstack([roles, roles > 0])),
        )


@dataclass(frozen=True)
class Traits:
    data: SetData
    landmarks: Sequence[str]
    projections: Mapping[str, Tensor]
    """By kernel, from its values at the landmarks to its columns. Models of format 1 have none."""

    @classmethod
    def fitted(cls, data: SetData) -> "Traits":
        bare, projections = cls(data, _landmarks(data), {}), {}
        for kernel in KERNELS:
            strengths, axes = torch.linalg.eigh(bare._kernel(kernel, bare._landmark_makeup)[0])
            kept = (strengths > WEAKEST_COLUMN * max(float(strengths[-1]), 1)).nonzero()[:, 0]
            kept = kept[-MOST_COLUMNS:] if kernel in ("blend", "roles") else kept
            if len(kept) and (kernel != "roles" or len(data.roles) > 1):
                projections[kernel] = axes[:, kept] / strengths[kept].sqrt()
        return cls(data, bare.landmarks, dict(sorted(projections.items())))

    @property
    def widths(self) -> list[int]:
        return [projection.shape[1] for projection in self.projections.values()]

    def columns_of(self, kernel: str) -> Tensor:
        """Which columns are a kernel's."""
        names = [name for name, own in self.projections.items() for _ in range(own.shape[1])]
        return torch.tensor([name == kernel for name in names], dtype=torch.bool)

    @cached_property
    def of_fitted_sets(self) -> tuple[Tensor, Tensor]:
        return self.of(list(self.data.sets.values()))

    @cached_property
    def roster(self) -> Roster:
        return Roster(self.data)

    def of(self, lineups: Sequence[Lineup], roster: Roster | None = None) -> tuple[Tensor, Tensor]:
        """The columns, and for each kernel the variance that they leave out."""
        roster, starts = roster or self.roster, range(0, len(lineups), SETS_AT_ONCE)
        batches = [self._of(roster.makeup(lineups[n : n + SETS_AT_ONCE])) for n in starts]
        columns, left_out = map(torch.cat, zip(*batches, strict=True))
        return columns, left_out

    def _of(self, makeup: Makeup) -> tuple[Tensor, Tensor]:
        nothing = torch.zeros(len(makeup.means), 0)
        columns, left_out = [nothing], [nothing]
        for kernel, projection in self.projections.items():
            at_landmarks, with_itself = self._kernel(kernel, makeup)
            columns.append((at_landmarks @ projection).float())
            left_out.append((with_itself - columns[-1].square().sum(1))[:, None].float())
        return torch.cat(columns, 1), torch.cat(left_out, 1).clamp(min=0)

    @cached_property
    def _landmark_makeup(self) -> Makeup:
        return self.roster.makeup(self.data.sets[name] for name in self.landmarks)

    def _kernel(self, kernel: str, makeup: Makeup) -> tuple[Tensor, Tensor]:
        """Between each line-up and each landmark, and between each line-up and itself."""
        landmarks = self._landmark_makeup
        if kernel == "members":
            products = (makeup.shares @ landmarks.shares.T).toarray()
            return torch.from_numpy(products), makeup.concentrations
        ours, theirs = _standardised(*(_description(kernel, m) for m in (makeup, landmarks)))
        if kernel == "features":
            return ours @ theirs.T, ours.square().sum(1)
        return (-0.5 * torch.cdist(ours, theirs).square()).exp(), ours.new_ones(len(ours))


def _description(kernel: str, makeup: Makeup) -> Tensor:
    parts = {
        "features": [makeup.means],
        "blend": [makeup.means, makeup.spreads],
        "roles": [makeup.roles],
    }
    return torch.cat(parts[kernel], 1)


def _standardised(values: Tensor, landmarks: Tensor) -> tuple[Tensor, Tensor]:
    """So that the landmarks lie about 1 from their centre. What is the same in all is dropped."""
    spread, centre = torch.std_mean(landmarks, 0, correction=0)
    varies = spread > 1e-6
    scale = torch.where(varies, 1 / (spread * varies.sum().sqrt()), 0)
    return (values - centre) * scale, (landmarks - centre) * scale


def _landmarks(data: SetData) -> list[str]:
    """The most observed sets. Among equals the choice is random, since names often run by date."""
    counts = Counter(name for seen in data.observations for name in data.sets_in(seen))
    names = sorted(counts)
    shuffled = [names[index] for index in torch.randperm(len(names)).tolist()]
    well_observed = sum(count >= WELL_OBSERVED for count in counts.values())
    room = min(MOST_LANDMARKS, MAX_DENSITY_CELLS // len(data.sets))
    most = max(USUAL_LANDMARKS, min(well_observed, room))
    return sorted(sorted(shuffled, key=lambda name: -counts[name])[:most])
