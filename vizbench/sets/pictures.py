"""Drawing an outlier display again, from its stimuli's tiles."""

import math
import random
from base64 import b64decode, b64encode
from collections.abc import Sequence
from io import BytesIO

from PIL import Image

from vizbench.sets.data import Lineup, SetData

MOST_CELLS = 1024


def packed_cells(lineup: Lineup, stimuli: Sequence[str]) -> str:
    """The stimulus in each cell, as `Pictures.cells` holds it."""
    places = {seat.member: place for place, seat in enumerate(lineup)}
    return bytes(places[name] for name in stimuli).hex()


def display_picture(data: SetData, lineup: Lineup, name: str | None = None) -> str | None:
    """A PNG as a data URL: the fitted display `name`, or else the line-up in shuffled cells."""
    tiles = data.pictures.tiles
    if any(seat.member not in tiles for seat in lineup):
        return None
    if name in data.pictures.cells:
        cells = list(bytes.fromhex(data.pictures.cells[name]))
    elif sum(seat.weight for seat in lineup) <= MOST_CELLS:
        cells = [n for n, seat in enumerate(lineup) for _ in range(math.ceil(seat.weight))]
        random.Random(0).shuffle(cells)
    else:
        return None
    images = [Image.open(BytesIO(b64decode(tiles[seat.member]))) for seat in lineup]
    side, size = math.ceil(math.sqrt(len(cells))), images[0].width
    picture = Image.new("RGB", (side * size, side * size), "white")
    for cell, place in enumerate(cells):
        row, column = divmod(cell, side)
        picture.paste(images[place].resize((size, size)), (column * size, row * size))
    encoded = BytesIO()
    picture.save(encoded, "PNG")
    return f"data:image/png;base64,{b64encode(encoded.getvalue()).decode()}"
