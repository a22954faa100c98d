"""`load_model`: a run's network, ready to answer."""

from functools import partial

from vizbench.core.arguments import PathLike
from vizbench.generation.locations import open_run
from vizbench.observers.base import seen_pngs
from vizbench.store.zoo import ZOO, zoo_runs
from vizbench.training.readers import Reader


def load_model(name: PathLike) -> Reader:
    """A zoo model by its name, a run's folder, or `owner/name@revision`.

    >>> load_model("node-count-matrix").predict([picture])
    [37]
    """
    run = open_run(f"{ZOO}{name}" if isinstance(name, str) and name in zoo_runs() else name)
    run.check_network()
    return Reader(run, partial(seen_pngs, vision=run.manifest.model.vision))
