"""One look at the retina's maps: a little out of place, a little off in colour, and noisy."""

import torch
from torch import Tensor, nn

from vizbench.models.early_vision.chance import Chance, Draws
from vizbench.models.early_vision.filters import between_points, halved
from vizbench.models.early_vision.retina import GREY, MAPS, checksums_in

ZOOM, SHIFT, WARP = 0.02, 0.008, 0.006
"""Standard deviations, as shares of the picture's size. They leave no ruler to measure with."""
WARP_POINTS = 5
COLOUR_NOISE, COLOUR_POINTS = 0.03, 12
"""In hundreds of ΔE, drawn at so many points across the picture and down it."""
CELL_NOISE = 0.05
TONES = 4
COMMONNESS_FLOOR = 0.03
CHANNELS = 4 + 4 + TONES + 5 + 1 + 2 * MAPS["nearness"] + MAPS["traces"]


class Glimpse(nn.Module):
    """In training each look is new. Otherwise the picture settles it, so that answers repeat.

    Args:
        framed: Whether to keep the picture's frame in place, as an answer that names a cell needs.
    """

    frame: Tensor

    def __init__(self, framed: bool) -> None:
        super().__init__()
        self.framed, self.chance = framed, Chance(seed=0, length=2**19)
        across = torch.linspace(-1, 1, WARP_POINTS)
        frame = torch.stack(torch.meshgrid(across, across, indexing="xy"))
        self.register_buffer("frame", frame, persistent=False)

    @torch.no_grad()
    def forward(self, maps: Tensor) -> Tensor:
        chance = self.chance(checksums_in(maps))
        with torch.autocast(maps.device.type, enabled=False):
            ink, others = self._displaced(maps[:, :-1].float().div_(255), chance)
            sizes = [MAPS[name] for name in list(MAPS)[1:-1]]
            colour, solid, solid_tone, salience, nearness, traces = others.split(sizes, 1)
            features = [*_features(ink, colour, solid, solid_tone, chance), salience]
            attended = [nearness, 4 * nearness**3, traces]
            gains = [*map(_pop_out, features), *[2 * maps.new_ones(())] * len(attended)]
            seen = chance.normal(CHANNELS, *maps.shape[2:]).mul_(CELL_NOISE)
            slots = seen.split([part.shape[1] for part in features + attended], 1)
            for slot, part, gain in zip(slots, features + attended, gains, strict=True):
                slot.addcmul_(part, gain)
        return seen.contiguous(memory_format=torch.channels_last)

    def _displaced(self, maps: Tensor, chance: Draws) -> tuple[Tensor, Tensor]:
        """The ink at its own, finer size, and the other maps."""
        places = self.frame + 2 * WARP * chance.normal(2, WARP_POINTS, WARP_POINTS)
        if not self.framed:
            zoom, shift = chance.normal(3, 1, 1).clamp_(-2, 2).split([1, 2], 1)
            places = places * (1 + ZOOM * (0.5 + zoom)) + 2 * SHIFT * shift
        ink = nn.functional.pixel_shuffle(maps[:, : MAPS["ink"]], 2)
        others = maps[:, MAPS["ink"] :]
        others[:, : MAPS["colour"]].sub_(GREY).mul_(2)
        return _sampled(ink, places), _sampled(others, places)


def _pop_out(maps: Tensor) -> Tensor:
    """A gain for each map, which is the higher the less this picture has of it."""
    return 0.5 / (COMMONNESS_FLOOR + maps.mean((2, 3), keepdim=True).sqrt())


def _sampled(maps: Tensor, places: Tensor) -> Tensor:
    grid = between_points(places, *maps.shape[2:]).permute(0, 2, 3, 1)
    return nn.functional.grid_sample(maps, grid, align_corners=True)


def _features(
    ink: Tensor, colour: Tensor, solid: Tensor, solid_tone: Tensor, chance: Draws
) -> list[Tensor]:
    """Ink, its edges at four angles, bands of tone, and the five directions that ink is not."""
    regions = chance.normal(3, COLOUR_POINTS, COLOUR_POINTS)
    error = between_points(regions * COLOUR_NOISE, *colour.shape[2:])
    colour = colour.addcmul(error, (halved(ink) * 8).clamp_(max=1))
    tone = solid_tone / (solid + 1e-3) + error[:, :1]
    centres = torch.arange(1, TONES + 1, device=ink.device)[:, None, None]
    bands = (tone * (TONES + 1) - centres).abs_().neg_().add_(1).relu_().mul_(solid)
    padded = nn.functional.pad(ink, (0, 1, 0, 1))
    right, below, diagonal = padded[..., :-1, 1:], padded[..., 1:, :-1], padded[..., 1:, 1:]
    pairs = ((ink, right), (ink, below), (ink, diagonal), (right, below))
    gain = 1 + 3 * error[:, :1]
    return [
        nn.functional.pixel_unshuffle(ink, 2).mul_(gain),
        *(halved((one - other).abs_()).mul_(gain) for one, other in pairs),
        bands,
        colour[:, 1:].relu(),
        colour.neg().relu_(),
    ]
