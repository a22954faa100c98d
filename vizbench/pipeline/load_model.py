"""`load_model`: a run's network, ready to answer."""

from vizbench.core.arguments import PathLike
from vizbench.generation.locations import open_run
from vizbench.store.run import CONFIG, WEIGHTS
from vizbench.store.zoo import ZOO, zoo_runs
from vizbench.training.readers import Reader


def load_model(name: PathLike) -> Reader:
    """A zoo model by its name, a run's folder, or `owner/name@revision`.

    >>> load_model("node-count-matrix").predict([picture])
    [37]
    """
    run = open_run(f"{ZOO}{name}" if name in zoo_runs() else name)
    run.check(WEIGHTS, CONFIG)
    return Reader(run)
