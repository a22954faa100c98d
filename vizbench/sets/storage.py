"""A model's folder: JSON for its settings and data, safetensors for what was fitted."""

from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor
from xxhash import xxh3_128_hexdigest

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError
from vizbench.sets.atlas import Atlas
from vizbench.sets.data import SetData
from vizbench.sets.gp import Basis
from vizbench.sets.held_out import HeldOut
from vizbench.sets.model import SetModel
from vizbench.sets.predictor import Predictor
from vizbench.sets.regression import Regression
from vizbench.sets.settings import Settings
from vizbench.sets.traits import Traits
from vizbench.store.folders import write_files
from vizbench.store.manifests import Manifest, library_versions

DATA, TENSORS = "data.json", "model.safetensors"
REGRESSION_TENSORS = ("rotation", "weights", "weight_variances", "noise", "priors")


class SetManifest(Manifest):
    FILE = "set_model.json"
    KIND = "set-model"
    FORMAT = 2

    settings: Settings
    held_out: HeldOut | None
    length_scales: tuple[float, ...]
    landmarks: list[str]
    log_evidence: float
    versions: dict[str, str]
    digests: dict[str, str]

    @classmethod
    def migrated(cls, stored: dict[str, Any], version: int) -> dict[str, Any]:
        return stored | {"held_out": None, "landmarks": []}


def write_model(model: SetModel, folder: Path, overwrite: bool) -> None:
    """The caller holds `folder`."""
    basis, regression = model.predictor.basis, model.predictor.regression
    tensors = {f"latents.{kind}": points for kind, points in model.atlas.latents.items()}
    tensors |= {f"positions.{kind}": points for kind, points in model.positions.items()}
    tensors |= {f"traits.{kernel}": own for kernel, own in model.traits.projections.items()}
    tensors |= {name: getattr(regression, name) for name in REGRESSION_TENSORS}
    tensors["projections"] = basis.projections
    files = {
        DATA: model.data.model_dump_json().encode(),
        TENSORS: safetensors.torch.save({n: t.contiguous().clone() for n, t in tensors.items()}),
    }
    manifest = SetManifest(
        settings=model.atlas.settings,
        held_out=model.held_out,
        length_scales=basis.length_scales,
        landmarks=list(model.traits.landmarks),
        log_evidence=regression.log_evidence,
        versions=library_versions("torch"),
        digests={name: xxh3_128_hexdigest(content) for name, content in files.items()},
    )
    write_files(folder, manifest.KIND, {**files, manifest.FILE: manifest.text}, overwrite)


def load(folder: PathLike) -> SetModel:
    """The model that `fit` saved in `folder`."""
    manifest = SetManifest.read(Path(folder))

    def content(name: str) -> bytes:
        path = Path(folder, name)
        stored = path.read_bytes() if path.is_file() else b""
        if xxh3_128_hexdigest(stored) != manifest.digests.get(name):
            raise VizbenchError(
                f"{path} is missing, changed or damaged. Fit it again with --overwrite."
            )
        return stored

    data = SetData.model_validate_json(content(DATA))
    # Format 1 has no priors, and no traits that would need them.
    tensors = {"priors": torch.empty(0)} | safetensors.torch.load(content(TENSORS))

    def group(prefix: str) -> dict[str, Tensor]:
        names = sorted(name for name in tensors if name.startswith(prefix))
        return {name.removeprefix(prefix): tensors[name] for name in names}

    regression = Regression(
        **{name: tensors[name] for name in REGRESSION_TENSORS}, log_evidence=manifest.log_evidence
    )
    return SetModel(
        Atlas(data, manifest.settings, group("latents.")),
        group("positions."),
        Traits(data, manifest.landmarks, group("traits.")),
        Predictor(Basis(manifest.length_scales, tensors["projections"]), regression),
        manifest.held_out,
    )
