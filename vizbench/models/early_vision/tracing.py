"""Attention that runs outwards from a fixated mark along whatever lines leave it.

It fades over a gap in the ink and behind a solid mark, and it strays where lines run close
together. The work is done on rings around the mark, which lie further apart as they grow.
"""

import math

import torch
from torch import Tensor, nn

RINGS, SPOKES = 48, 256
FOVEA, RINGS_PER_GROWTH = 20, 24
"""Ring k lies FOVEA × (exp(k / RINGS_PER_GROWTH) − 1) cells from the mark."""
BLURRED_FROM = 75
"""In cells. From there on, lines are followed in the coarse map alone."""
BENDS = 10
SHARPEST_BEND = 1.6
"""In spokes per cell, which is a circle with a radius of 25 pixels."""
ENOUGH_INK, GAP_COST, MARK_COST = 0.75, 1.0, 0.5
FREE_RINGS = 2


def traces(
    fine_ink: Tensor, ink: Tensor, solid: Tensor, at: Tensor, distances: Tensor, angles: Tensor
) -> Tensor:
    """From 0 to 1: how surely a straight line, and a curved one, joins each cell to each fixation.

    Args:
        fine_ink: Contrast at each pixel.
        ink: Contrast at each cell of 2 × 2 pixels.
        solid: How far each cell lies within a mark.
        at: The fixations.
        distances: Of each cell from each fixation: pictures × fixations × rows × columns.
        angles: Likewise, clockwise from straight up, which is −π/2.

    Returns:
        Pictures × fixations × 2 × rows × columns.
    """
    radii = FOVEA * (torch.arange(1, RINGS + 1, device=at.device) / RINGS_PER_GROWTH).expm1()
    costs = _summed_outwards(_step_costs(fine_ink, ink, solid, at, radii), radii)
    rings = (distances / FOVEA).add_(1).log_().mul_(RINGS_PER_GROWTH).sub_(1)
    from_middle = [(angles / math.pi).sub_(0.5), rings.mul_(2 / (RINGS - 1)).sub_(1)]
    polar = torch.stack(from_middle, 2).flatten(0, 1).permute(0, 2, 3, 1)
    sure = costs.clamp_(max=20).neg_().exp_()
    sure = torch.cat([sure, sure[..., :1]], -1)  # closes the circle
    found = nn.functional.grid_sample(sure, polar, padding_mode="border", align_corners=True)
    return found.unflatten(0, at.shape[:2])


def _step_costs(fine_ink: Tensor, ink: Tensor, solid: Tensor, at: Tensor, radii: Tensor) -> Tensor:
    angles = torch.arange(SPOKES, device=at.device) * (2 * math.pi / SPOKES) - math.pi / 2
    web = radii[:, None, None] * torch.stack([angles.cos(), angles.sin()], 1)
    scale = 2 / at.new_tensor(ink.shape[:0:-1])
    places = ((at * scale - 1)[:, :, None, None] + web * scale).flatten(1, 2)

    def on_rings(*maps: Tensor) -> tuple[Tensor, ...]:
        sampled = nn.functional.grid_sample(torch.stack(maps, 1), places, align_corners=False)
        return sampled.unflatten(2, (-1, RINGS)).unbind(1)

    thin = ink * (1 - solid.sign())
    (fine,), (coarse, solid) = on_rings(fine_ink), on_rings(ink, solid)
    # Against the picture's own thin ink, so that a grey line is followed as a black one is.
    usual = (thin.sqrt().sum((1, 2)) / (thin.sign().sum((1, 2)) + 1)) ** 2
    seen = fine.lerp_(coarse, (radii[:, None] / BLURRED_FROM).clamp(max=1))
    gaps = (1 - seen / (ENOUGH_INK * usual + 1e-3)[:, None, None, None]).relu_()
    costs = gaps.square_().mul_(GAP_COST)
    costs[:, :, :FREE_RINGS] = 0
    # Leaving a mark costs, but for the one that is fixated.
    outside = torch.zeros_like(solid[:, :, 0])
    for ring in range(RINGS - 2):
        here = solid[:, :, ring]
        outside = torch.maximum(outside, (0.15 - here).sign_())
        costs[:, :, ring + 2].addcmul_(
            (here - solid[:, :, ring + 1]).relu_(), outside, value=MARK_COST
        )
    return costs.flatten(0, 1)


def _summed_outwards(costs: Tensor, radii: Tensor) -> Tensor:
    """For each place, the cost of the straight way there, and of the cheapest arc."""
    bends = torch.linspace(-SHARPEST_BEND, SHARPEST_BEND, 2 * BENDS + 1, device=costs.device)
    turns = (radii[:, None] * bends).round().long()[..., None]
    spokes = torch.arange(SPOKES, device=costs.device)
    firsts = torch.arange(len(bends), device=costs.device)[:, None] * SPOKES
    reached, leaving = (spokes + turns) % SPOKES, (spokes - turns) % SPOKES + firsts
    # With the pictures last, following an arc copies whole rows.
    totals, rings = costs.new_zeros(len(bends) * SPOKES, len(costs)), []
    for ring, steps in enumerate(costs.permute(1, 2, 0).contiguous()):
        totals += steps.index_select(0, reached[ring].flatten())
        arriving = totals.index_select(0, leaving[ring].flatten()).unflatten(0, (-1, SPOKES))
        rings.append(torch.stack([arriving[BENDS], arriving.amin(0)]))
    return torch.stack(rings).permute(3, 1, 0, 2).contiguous()
