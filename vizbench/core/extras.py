"""Features whose libraries are optional."""

from importlib.metadata import requires
from importlib.util import find_spec

from vizbench.core.errors import VizbenchError

MODULES = {
    "api": ["openai"],
    "vlm": ["transformers"],
    "plotly": ["kaleido"],
    "cluster": ["distributed"],
    "evaluate": ["evaluate"],
    "explore": ["fastapi", "uvicorn"],
}


def require_extra(extra: str, feature: str) -> None:
    """The command names the libraries, so it works however vizbench itself was installed."""
    if not all(map(find_spec, MODULES[extra])):
        declared = (line.partition(";") for line in requires("vizbench") or ())
        needed = " ".join(f'"{name}"' for name, _, when in declared if f'"{extra}"' in when)
        raise VizbenchError(f"{feature} needs the {extra} extra. Run: pip install {needed}")
