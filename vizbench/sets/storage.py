"""A model's folder: JSON for its settings and data, safetensors for what was fitted."""

from pathlib import Path

import safetensors.torch
from xxhash import xxh3_128_hexdigest

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError
from vizbench.files.writing import write_bytes
from vizbench.sets.atlas import Atlas
from vizbench.sets.data import SetData
from vizbench.sets.gp import Basis, Process
from vizbench.sets.model import SetModel
from vizbench.sets.settings import Settings
from vizbench.store.manifests import Manifest, library_versions

DATA, TENSORS = "data.json", "model.safetensors"
PROCESS_TENSORS = ("rotation", "weights", "weight_variances", "noise")


class SetManifest(Manifest):
    FILE = "set_model.json"
    KIND = "set-model"

    settings: Settings
    length_scales: tuple[float, ...]
    log_evidence: float
    versions: dict[str, str]
    digests: dict[str, str]


def data_digest(data: SetData) -> str:
    return xxh3_128_hexdigest(data.model_dump_json().encode())


def write_model(model: SetModel, folder: Path) -> None:
    """The caller has claimed `folder`."""
    process = model.process
    tensors = {f"latents.{kind}": points for kind, points in model.atlas.latents.items()}
    tensors |= {f"positions.{kind}": points for kind, points in model.positions.items()}
    tensors |= {name: getattr(process, name) for name in PROCESS_TENSORS}
    tensors["projections"] = process.basis.projections
    files = {
        DATA: model.data.model_dump_json().encode(),
        TENSORS: safetensors.torch.save({n: t.contiguous().clone() for n, t in tensors.items()}),
    }
    for name, content in files.items():
        write_bytes(folder / name, content)
    SetManifest(
        settings=model.atlas.settings,
        length_scales=process.basis.length_scales,
        log_evidence=process.log_evidence,
        versions=library_versions("torch"),
        digests={name: xxh3_128_hexdigest(content) for name, content in files.items()},
    ).write(folder)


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

    data, tensors = (
        SetData.model_validate_json(content(DATA)),
        safetensors.torch.load(content(TENSORS)),
    )
    latents, positions = (
        {
            name.removeprefix(part): points
            for name, points in tensors.items()
            if name.startswith(part)
        }
        for part in ("latents.", "positions.")
    )
    process = Process(
        Basis(manifest.length_scales, tensors["projections"]),
        **{name: tensors[name] for name in PROCESS_TENSORS},
        log_evidence=manifest.log_evidence,
    )
    return SetModel(Atlas(data, manifest.settings, latents), positions, process)
