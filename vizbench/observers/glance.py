"""`glance`: a quick look after a few practice trials."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from vizbench.core.errors import VizbenchError
from vizbench.core.observer import Trials, observer
from vizbench.core.specs import Options
from vizbench.observers.readout import cell_answers, cell_cues, participant_answers, similarities

BACKBONE = "resnet18.a1_in1k"
PRACTICE, ITEMS = 250, 200
SHARE_PRACTISED = 2 / 3
"""Of the practice pictures. Each participant gets others."""
NOISE = 0.1
"""Of each judgment, as a share of the standard deviation of the right answers."""
WEIGHTS = "model.safetensors"


def weights_of(backbone: str) -> Path:
    """From the cache if they are there, which needs no connection."""
    from huggingface_hub import hf_hub_download

    if "." not in backbone:
        import timm

        if not (timm.is_model(backbone) and timm.get_pretrained_cfg(backbone).tag):
            raise VizbenchError(f"timm has no pretrained model {backbone!r} for glance's backbone.")
        backbone += f".{timm.get_pretrained_cfg(backbone).tag}"
    with suppress(OSError, ValueError):
        return Path(hf_hub_download(f"timm/{backbone}", WEIGHTS, local_files_only=True))
    try:
        return Path(hf_hub_download(f"timm/{backbone}", WEIGHTS))
    except Exception as error:  # the client raises those of whichever transport it uses
        raise VizbenchError(
            f"glance needs the weights of {backbone} from the Hugging Face hub, and could not "
            f"fetch them ({type(error).__name__}). Check the name and the connection, or use "
            "--model small-cnn, which needs no download."
        ) from None


def _fetch(options: Options) -> None:
    if options.get("noise", 0) < 0:
        raise VizbenchError("glance's noise cannot be negative.")
    weights_of(options.get("backbone", BACKBONE))


@observer(
    varies="their practice trials and internal noise",
    seeds=24,
    practice=PRACTICE,
    items=ITEMS,
    version=2,
    description=(
        "Each seed is a simulated participant, who sees frozen features of a pretrained network "
        "after a small random zoom and shift. On two thirds of up to "
        f"{PRACTICE} practice pictures, they choose one of four summaries of the features and "
        "learn to read it out by kernel ridge regression. Each judgment has noise."
    ),
    prepare=_fetch,
)
def glance(
    trials: Trials,
    rngs: list[np.random.Generator],
    threads: int,
    backbone: str = BACKBONE,
    noise: float = NOISE,
) -> list[NDArray]:
    """Simulated participants who take a quick look after a few practice trials; takes seconds"""
    from vizbench.observers.features import Eye

    cells = trials.labels.side if trials.labels.kind == "cell" else None
    # A thread for each batch and participant beats several on one, and no answer depends on it.
    with ThreadPoolExecutor(threads) as pool, threadpool_limits(1):
        with Eye.opened(backbone, weights_of(backbone), trials.device) as eye:
            practice, test = eye.features([trials.practice, trials.pictures], cells, pool)
        if cells:
            seen, asked = cell_cues(*practice, *test)
        else:
            kernels = list(pool.map(similarities, practice, test))

        def participant(rng: np.random.Generator) -> NDArray:
            count = len(trials.practice)
            own = rng.permutation(count)[: round(SHARE_PRACTISED * count)]
            known = trials.practice_labels[own]
            if cells:
                return cell_answers(seen[own], known, asked, noise, rng)
            return participant_answers(kernels, own, known, trials.labels, noise, rng)

        return list(pool.map(participant, rngs))
