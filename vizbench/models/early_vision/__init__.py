"""What `scrutiny` is born with: vision that no task or technique changes.

`Retina` turns a picture into maps once. `Glimpse` gives the network a new look at those maps every
time. Both err a little, as eyes do.
"""

from vizbench.models.early_vision.glimpse import Glimpse
from vizbench.models.early_vision.retina import Retina

__all__ = ["Glimpse", "Retina"]
