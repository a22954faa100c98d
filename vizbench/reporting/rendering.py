"""Rendering charts in a process of its own.

The renderer's JavaScript engine reserves gigabytes of addresses, and where a limit refuses them it
aborts its process. That must not take the verdict with it.
"""

import json
import pickle
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

FEWEST_CHARTS_PER_PROCESS = 6


class Rendered(NamedTuple):
    svg: str
    pdf: bytes


def render(specs: Sequence[dict[str, Any]], pdf: bool, workers: int) -> list[Rendered] | None:
    """Each Vega-Lite specification's picture, or None if the renderer cannot run here."""

    def render_share(first: int) -> subprocess.CompletedProcess[bytes]:
        request = json.dumps({"specs": specs[first::count], "pdf": pdf}).encode()
        return subprocess.run([sys.executable, "-P", __file__], input=request, capture_output=True)

    count = max(min(workers, len(specs) // FEWEST_CHARTS_PER_PROCESS), 1)
    with ThreadPoolExecutor(count) as pool:
        ended = list(pool.map(render_share, range(count)))
    if any(process.returncode for process in ended):
        return None
    shares = [pickle.loads(process.stdout) for process in ended]
    return [Rendered(*shares[at % count][at // count]) for at in range(len(specs))]


def with_even_widths(svg: str) -> str:
    """Labels are laid out for Helvetica's widths. Any other font is scaled to its digits."""
    return svg.replace("<svg ", '<svg style="font-size-adjust: ch-width 0.556" ', 1)


def _serve() -> None:
    import vl_convert

    request = json.load(sys.stdin)
    svgs = [with_even_widths(vl_convert.vegalite_to_svg(spec)) for spec in request["specs"]]
    pictures = [(svg, vl_convert.svg_to_pdf(svg) if request["pdf"] else b"") for svg in svgs]
    pickle.dump(pictures, sys.stdout.buffer)


if __name__ == "__main__":
    _serve()
