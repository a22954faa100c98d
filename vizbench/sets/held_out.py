"""How well a fit predicts sets that it has not seen, and the words for that."""

from pydantic import BaseModel

LITTLE = 0.1
"""An R² below this explains little."""
CLEARLY_WORSE = 0.05


class OutcomeFit(BaseModel):
    """R²: the share of the held-out variance that is explained. Always giving the mean has 0."""

    model: float
    map: float
    """By the position on the map alone, which is what its colours show."""
    baseline: float
    """By linear regression on the members' mean features."""


class HeldOut(BaseModel):
    sets: int
    rows: int
    r2: dict[str, OutcomeFit]

    def statement(self, outcome: str) -> str:
        fit = self.r2[outcome]
        return (
            f"{outcome}: R² {fit.model:z.2f} on {self.sets:,} held-out sets, and {fit.map:z.2f} by "
            f"the map alone. Linear regression on the members' mean features has "
            f"{fit.baseline:z.2f}, and the mean 0."
        )

    def doubt(self, outcome: str) -> str | None:
        """Why predictions of this outcome deserve little trust, if they do."""
        fit = self.r2[outcome]
        if fit.model < LITTLE:
            return (
                f"The model explains little of {outcome} for new sets (held-out R² "
                f"{fit.model:z.2f}). Take predictions and suggestions as weak hints."
            )
        if fit.model < fit.baseline - CLEARLY_WORSE:
            return (
                f"Linear regression predicts {outcome} for new sets better than the model "
                f"(held-out R² {fit.baseline:.2f} against {fit.model:.2f})."
            )
        return None

    def doubt_of_map(self, outcome: str) -> str | None:
        fit = self.r2[outcome]
        if fit.map >= max(LITTLE, fit.model / 2):
            return None
        return (
            f"The map explains little of {outcome}: sets that lie close together may differ "
            "widely, whatever the colour beneath them."
        )
