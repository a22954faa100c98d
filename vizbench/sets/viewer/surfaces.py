"""What colours a map: a value at every spot of a grid."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import interpolate

from vizbench.core.errors import unknown
from vizbench.sets.atlas import MAP_OF
from vizbench.sets.maps import Scale
from vizbench.sets.model import Inputs, Row, SetModel
from vizbench.sets.plane import FAINTEST, cell_centres, square_grid

SIDE = 40
GRID = square_grid(SIDE)
MOST_COLOURED_DOTS = 300
"""Up to this many, the dots on a surface of outcomes show their own predictions."""


@dataclass(frozen=True)
class Focus:
    """What the surfaces depend on."""

    inputs: Inputs
    outcome: int
    density: Tensor | None
    """Of the selected set, over roles and cells."""
    member_cell: int | None
    names: Mapping[str, str]
    """Of the inputs that are a fitted item."""


class Surfaces:
    """All that no selection changes is worked out once, so that a click is quick."""

    def __init__(self, model: SetModel) -> None:
        self.model, atlas = model, model.atlas
        self._side = atlas.settings.density_side
        self.sets = self.over_cells(atlas.set_densities)
        self._compositions = self.over_cells(atlas.compositions.at(GRID))
        cells = torch.cartesian_prod(*[cell_centres(self._side)] * 2)
        self._features = {
            "member": self.features_at("member", GRID),
            "set": self._compositions.double() @ self.features_at("member", cells),
        }
        if model.data.conditions.columns:
            self._features["condition"] = self.features_at("condition", GRID)
        self._spots = {kind: model.spots(kind, GRID) for kind in model.maps if kind != "member"}
        self._ranges = _outcome_ranges(model)
        self._average = self.sets.mean(0)

    def features_at(self, kind: str, points: Tensor) -> Tensor:
        scale = Scale.of(self.model.data.items(kind).features.values())
        return scale.original(self.model.atlas.features(kind).at(points))

    def over_cells(self, densities: Tensor) -> Tensor:
        """Summed over roles."""
        return densities.unflatten(-1, (-1, self._side**2)).sum(-2)

    def cell_of(self, position: Tensor) -> int:
        across, down = (cell_centres(self._side) - position[:, None]).abs().argmin(1).tolist()
        return across * self._side + down

    def layers(self, panel: str) -> list[str]:
        """A panel's colourings, its default first."""
        data, kind = self.model.data, MAP_OF.get(panel, panel)
        extras = data.set_extras if kind == "set" else data.items(kind).extras
        features = data.items("member" if kind == "set" else kind).columns
        roles = [f"role:{role}" for role in data.roles if role]
        own = {
            "member": ["density", *roles, "outcome"],
            "set": ["outcome", "predicted", "observed", "uncertainty", "use"],
            "condition": ["outcome", "predicted", "observed", "uncertainty"],
        }
        return [*own[kind], *(f"feature:{f}" for f in features), *(f"extra:{e}" for e in extras)]

    def of(self, panel: str, layer: str, focus: Focus) -> Row:
        """The values of the ground and of the dots, and the range of their colours.

        The page itself colours the dots by extra columns.
        """
        if layer not in self.layers(panel):
            raise unknown("colouring", layer, self.layers(panel))
        values, dots = self._values(panel, layer, focus), self._dots(panel, layer, focus)
        span = None
        if layer in ("outcome", "predicted") and panel != "member":
            span = self._ranges[focus.outcome]
        elif values is not None:
            span = [float(values.min()), float(values.max())]
        elif dots is not None and len(known := dots[~dots.isnan()]):
            span = [float(known.min()), float(known.max())]
        return {"values": _listed(values), "dots": _listed(dots), "range": span}

    def _dots(self, panel: str, layer: str, focus: Focus) -> Tensor | None:
        if panel == "member":
            return None
        few = len(self.model.positions[MAP_OF[panel]]) <= MOST_COLOURED_DOTS
        if layer == "predicted" or (layer == "outcome" and few):
            return self._predicted(panel, focus)
        return self._observed(panel, focus) if layer == "observed" else None

    def _predicted(self, panel: str, focus: Focus) -> Tensor:
        inputs = {**focus.inputs, panel: self.model.profiles(MAP_OF[panel])}
        return self.model.expected(inputs)[:, focus.outcome]

    def _observed(self, panel: str, focus: Focus) -> Tensor:
        """Each item's mean outcome with the items chosen on the other maps, or NaN."""
        model = self.model
        rows = model.rows_about({n: item for n, item in focus.names.items() if n != panel})
        profiles, items = model.observed_inputs[model.data.structure.index(panel)]
        sums = items[rows].bincount(model.observed[rows, focus.outcome], len(profiles))
        return sums / items[rows].bincount(minlength=len(profiles))

    def _values(self, panel: str, layer: str, focus: Focus) -> Tensor | None:
        model, kind = self.model, MAP_OF.get(panel, panel)
        sort, _, name = layer.partition(":")
        match sort:
            case "feature":
                columns = model.data.items("member" if kind == "set" else kind).columns
                return self._features[kind][:, columns.index(name)]
            case "density" | "role":
                return self._density(focus.density, name)
            case "outcome" if panel == "member":
                expected = self._predicted("set", focus).float()
                return self._enlarged(expected @ self.sets / (self.sets.sum(0) + FAINTEST))
            case "outcome":
                return model.expected({**focus.inputs, panel: self._spots[kind]})[:, focus.outcome]
            case "uncertainty":
                spots = {**focus.inputs, panel: self._spots[kind]}
                return model.deviation(spots, noise=False)[:, focus.outcome]
            case "use" if (cell := focus.member_cell) is not None:
                return self._compositions[:, cell] / (self._average[cell] + FAINTEST)
        return None

    def _density(self, selected: Tensor | None, role: str) -> Tensor:
        """As a multiple of an even spread."""
        density = self.model.atlas.set_densities.mean(0) if selected is None else selected
        roles = density.view(-1, self._side**2)
        shown = roles[self.model.data.roles.index(role)] if role else roles.sum(0)
        return self._enlarged(shown * self._side**2).clamp(min=0)

    def _enlarged(self, cells: Tensor) -> Tensor:
        image = cells.view(1, 1, self._side, self._side)
        return interpolate(image, (SIDE, SIDE), mode="bicubic").flatten()


def _outcome_ranges(model: SetModel) -> list[list[float]]:
    """One scale for all maps and selections, so that equal colours mean equal outcomes.

    It spans at least a standard deviation of the outcome, so that trifles look like trifles.
    """
    fitted, observed = model.expected_of(model.observed_inputs), model.observed
    return [
        _widened(own, float(spread), float(seen.min()), float(seen.max()))
        for own, spread, seen in zip(fitted.T, model.scale.spread, observed.T, strict=True)
    ]


def _widened(values: Tensor, least_width: float, lowest: float, highest: float) -> list[float]:
    """The range of `values`, made as wide as asked for between `lowest` and `highest`."""
    low, high = float(values.min()), float(values.max())
    width = max(high - low, least_width)
    low = max(min((low + high - width) / 2, highest - width), lowest)
    return [low, min(low + width, highest)]


def _listed(values: Tensor | None) -> list[float | None] | None:
    return None if values is None else [None if v != v else v for v in values.tolist()]
