"""`vlm:NAME`: a vision-language model from the hub or a folder, run through transformers."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from PIL import Image
from pydantic import PositiveInt

from vizbench.core.errors import VizbenchError
from vizbench.core.extras import require_extra
from vizbench.core.plugins import file_digest
from vizbench.execution.progress import note
from vizbench.observers.language import LanguageModel, Replies
from vizbench.observers.replies import Question, Reply
from vizbench.store.digests import short_digest

CONFIG = "config.json"
MODEL_FILES = (".json", ".jinja", ".safetensors", ".bin", ".model")
CPU_BATCH, GPU_BATCH = 8, 32
"""A CPU gains little from more, and a kill loses a batch."""


@dataclass(frozen=True)
class TransformersModel(LanguageModel):
    """vlm:NAME asks a vision-language model from the hub or a folder, through transformers"""

    PACING = ("batch",)
    LIBRARIES = ("torch", "transformers")

    max_tokens: PositiveInt = 256
    tiles: bool = False
    revision: str = "main"
    batch: PositiveInt | None = None

    @property
    def folder(self) -> Path | None:
        return path if (path := Path(self.name).expanduser()).is_dir() else None

    def version(self) -> str:
        require_extra("vlm", "vlm:")
        if not self.folder:
            return self._commit()
        if not (self.folder / CONFIG).is_file():
            raise VizbenchError(f"{self.name} has no {CONFIG}. Give a transformers model's folder.")
        files = sorted(path for path in self.folder.iterdir() if path.suffix in MODEL_FILES)
        return short_digest("".join(map(file_digest, files)))

    def _commit(self) -> str:
        """The one in the cache, if any, so that a new upload does not void the stored replies."""
        from huggingface_hub import hf_hub_download

        with suppress(OSError, ValueError):
            cached = hf_hub_download(
                self.name, CONFIG, revision=self.revision, local_files_only=True
            )
            return Path(cached).parent.name
        try:
            return Path(hf_hub_download(self.name, CONFIG, revision=self.revision)).parent.name
        except Exception as error:  # the client raises those of whichever transport it uses
            raise VizbenchError(
                f"{self.name} is no folder, and could not be fetched from the Hugging Face hub "
                f"({type(error).__name__}). Check the name and the connection; a gated model "
                "needs `hf auth login`."
            ) from None

    def description(self) -> str:
        whole = "" if self.tiles else ", without cutting up a picture that fits in one tile"
        return (
            "It is a vision-language model, run through transformers without examples, with greedy "
            f"decoding of up to {self.max_tokens:,} tokens{whole}."
        )

    def replies(self, questions: Sequence[Question], device: str, threads: int) -> Replies:
        import torch

        from vizbench.training.devices import choose_hardware, free_device, tuned_process

        with (
            free_device(device) as free,
            tuned_process(hardware := choose_hardware(free, threads)),
        ):
            on_cpu = hardware.device == "cpu"
            # Weights are mostly stored as bfloat16, which older CPUs emulate many times slower.
            processor, model = self._load(hardware.precision if on_cpu else "auto")
            size = self.batch or (CPU_BATCH if on_cpu else GPU_BATCH)
            note(f"Asking {self.name} {len(questions):,} questions on {hardware.device}.")
            # A batch with one prompt needs no padding, which would change the answers a little.
            for _, group in groupby(questions, lambda question: question.prompt):
                waiting = list(group)
                while batch := waiting[:size]:
                    try:
                        said = self._answer(processor, model.to(hardware.device), batch)
                    except torch.OutOfMemoryError:
                        size = self._smaller(len(batch), hardware.device)
                        continue
                    del waiting[: len(batch)]
                    yield from zip(batch, said, strict=True)

    def _smaller(self, size: int, device: str) -> int:
        if size == 1:
            raise VizbenchError(
                f"{self.name} does not fit the memory of {device}. Use a smaller model, or serve "
                "it and ask it with api:."
            )
        return size // 2

    def _load(self, dtype: str) -> tuple[Any, Any]:
        from transformers import AutoModelForImageTextToText, AutoProcessor

        source = str(self.folder or self.name)
        safely: dict[str, Any] = {"trust_remote_code": False}
        safely |= {} if self.folder else {"revision": self._commit()}
        try:
            with _without_progress_bars():
                model = AutoModelForImageTextToText.from_pretrained(source, dtype=dtype, **safely)
                processor = AutoProcessor.from_pretrained(source, **safely)
        except Exception as error:  # each file format and transport has its own
            if "trust_remote_code" in str(error):
                raise VizbenchError(
                    f"{self.name} needs code from its own repository, which vizbench never runs. "
                    "Choose a model that transformers knows, or serve it and ask it with api:."
                ) from None
            cause = str(error).strip().partition("\n")[0]
            raise VizbenchError(
                f"{self.name} cannot be loaded as a vision-language model: {cause}"
            ) from None
        if not (hasattr(processor, "image_processor") and processor.chat_template):
            raise VizbenchError(
                f"{self.name} has no chat template for pictures. Choose an instruction-tuned model."
            )
        return processor, model

    def _answer(self, processor: Any, model: Any, batch: Sequence[Question]) -> list[Reply]:
        pictures = [Image.open(io.BytesIO(question.png)).convert("RGB") for question in batch]
        if not self.tiles:
            _keep_whole(processor.image_processor, max(pictures[0].size))
        inputs = processor.apply_chat_template(
            [chat(picture, batch[0].prompt) for picture in pictures],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
        ).to(model.device, dtype=model.dtype)
        tokens = model.generate(
            **inputs, do_sample=False, num_beams=1, max_new_tokens=self.max_tokens
        )
        tokens = tokens[:, 1 if model.config.is_encoder_decoder else len(inputs["input_ids"][0]) :]
        ends = model.generation_config.eos_token_id
        ends = set(ends if isinstance(ends, list) else [ends])
        texts = processor.batch_decode(tokens, skip_special_tokens=True)
        return [
            Reply(text=text, ending="cut off" if ends.isdisjoint(row) else "complete")
            for text, row in zip(texts, tokens.tolist(), strict=True)
        ]


def chat(picture: Image.Image, prompt: str) -> list[dict[str, Any]]:
    content = [{"type": "image", "image": picture}, {"type": "text", "text": prompt}]
    return [{"role": "user", "content": content}]


def _keep_whole(image_processor: Any, side: int) -> None:
    """Some processors enlarge any picture to 16 tiles, which costs 17 times as much to look at."""
    tile = getattr(image_processor, "max_image_size", None)
    if isinstance(tile, dict) and side <= tile.get("longest_edge", 0):
        image_processor.do_image_splitting = False


@contextmanager
def _without_progress_bars() -> Iterator[None]:
    """Those of transformers would be drawn over ours."""
    from transformers.utils import logging

    were_on = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if were_on:
            logging.enable_progress_bar()
