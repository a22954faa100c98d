"""`vlm:` against a loop over transformers' pipeline, and `api:` against a sequential loop.

Run `python benchmarks/language_models.py [api|vlm]`. The second downloads SmolVLM-256M.
"""

import io
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from measuring import timed
from PIL import Image

import vizbench
from vizbench.execution.workers import worker_count
from vizbench.observers.api import ServedModel
from vizbench.observers.replies import Question
from vizbench.observers.vlm import TransformersModel, chat

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from chat_double import KEY, chat_server, completion

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
SERVER_SECONDS = 0.2
ITEMS, LOOPED_REQUESTS = 200, 25
"""A loop takes as long for every item, so it is timed on a few."""


def questions_of(data, technique, count):
    prompt = data.manifest.question(data.manifest.techniques[technique])
    return [Question("", prompt, png, "") for png in data.pngs(technique, "test", count)]


def api(data, folder):
    from openai import OpenAI

    def respond(request):
        time.sleep(SERVER_SECONDS)
        return completion(f"There are {20 + len(str(request)) % 80} nodes.")

    model = ServedModel("double")
    questions = [q for name in ("node-link", "matrix") for q in questions_of(data, name, ITEMS)]
    with (
        chat_server(respond) as server,
        mock.patch.dict("os.environ", OPENAI_BASE_URL=server.url, OPENAI_API_KEY=KEY),
    ):
        create = OpenAI(base_url=server.url).chat.completions.create
        create(**model.request(questions[0]))
        few, _ = timed(lambda: [create(**model.request(q)) for q in questions[:LOOPED_REQUESTS]])
        asking, _ = timed(lambda: list(model.replies(questions, "cpu", 1)))
        whole, _ = timed(vizbench.compare, data, models="api:double", items=ITEMS, out=folder / "c")
    loop = few / LOOPED_REQUESTS * len(questions)
    print(f"api: {len(questions)} requests take a sequential loop {loop:.1f} s")
    print(f"  asking: {asking:.1f} s, {loop / asking:.1f}x")
    print(f"  all of compare, with its report: {whole:.1f} s, {loop / whole:.1f}x")


def vlm(data, _):
    import torch
    from transformers import pipeline

    on_gpu = torch.cuda.is_available()
    questions = questions_of(data, "node-link", ITEMS if on_gpu else 8)
    model = TransformersModel(MODEL)
    loaded = model._load
    loading = []

    def load(self, dtype):
        seconds, result = timed(loaded, dtype)
        loading.append(seconds)
        return result

    with mock.patch.object(TransformersModel, "_load", load):
        seconds, replies = timed(lambda: list(model.replies(questions, "auto", worker_count(None))))
    ours, said = (seconds - sum(loading)) / len(questions), [r.text.strip() for _, r in replies]
    print(f"vlm: {ours:.2f} s an item, without loading")
    # The loops keep the picture whole as well. With their own tiles they would answer otherwise.
    for dtype, count in {
        "float32": len(questions),
        "auto": len(questions) if on_gpu else 2,
    }.items():
        ask = pipeline("image-text-to-text", MODEL, dtype=dtype)
        ask.processor.image_processor.do_image_splitting = False
        seconds, theirs = timed(lambda: [one_reply(ask, q) for q in questions[:count]])  # noqa: B023
        equal = sum(a == b for a, b in zip(said, theirs, strict=False))
        print(
            f"  a loop over pipeline(dtype={dtype!r}), in {ask.dtype}: {seconds / count:.2f} s an "
            f"item, {seconds / count / ours:.2f}x; {equal} of {count} replies are equal",
            flush=True,
        )


def one_reply(ask, question):
    picture = Image.open(io.BytesIO(question.png)).convert("RGB")
    (reply,) = ask(text=chat(picture, question.prompt), return_full_text=False)
    return reply["generated_text"].strip()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        size = f"250/30/{ITEMS}"
        dataset = vizbench.generate("node-count", size=size, workers=1, out=Path(scratch) / "data")
        for name in sys.argv[1:] or ["api", "vlm"]:
            {"api": api, "vlm": vlm}[name](dataset, Path(scratch))
