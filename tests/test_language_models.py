"""api: against a double on loopback, and vlm: with a tiny model of random weights."""

import io
import json
import shutil
import threading
import time
from collections import Counter

import pytest
from chat_double import KEY, chat_server, completion, failure, picture_in
from PIL import Image

import vizbench
from vizbench import VizbenchError
from vizbench.observers import language, vlm
from vizbench.observers.replies import Question
from vizbench.reporting import comparison_report
from vizbench.store.dataset import Dataset

MODEL = "api:org/eye:7b"


@pytest.fixture
def data(tiny, monkeypatch):
    """Charts take a second, and other tests look at them."""
    monkeypatch.setattr(comparison_report, "render", lambda *_, **__: None)
    return Dataset.open(tiny.dataset)


@pytest.fixture
def server(data, monkeypatch):
    """It knows every label, and is 1 or 2 off on the matrix."""
    labels = data.rows("test")["label"].tolist()
    known = dict(zip(data.pngs("node-link", "test"), labels, strict=True))
    for at, picture in enumerate(data.pngs("matrix", "test")):
        known[picture] = labels[at] + 1 + at % 2

    def respond(request):
        return completion(f"There are **{known[picture_in(request)]}** nodes.")

    with chat_server(respond) as serving:
        serving.honest = respond
        monkeypatch.setenv("OPENAI_BASE_URL", serving.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        yield serving


def ask(data, out, model=MODEL, techniques="node-link", items=12, **options):
    return vizbench.compare(
        data, techniques, models=model, items=items, workers=1, out=out, **options
    )


def stored_text(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_one_pass_gets_a_verdict_and_nothing_is_asked_twice(
    data, server, cli, tmp_path, monkeypatch
):
    command = ["compare", data.path, "-t", "node-link", "-t", "matrix", "--out", tmp_path]
    done = cli(*command, "--model", MODEL, "--items", 14, "--json")
    assert f"Sending 28 requests for org/eye:7b to {server.url.removesuffix('/v1')}" in done.err
    ranking = [(row["technique"], row["rank"], row["score"]) for row in done.json["ranking"]]
    assert ranking == [("node-link", 1, 0), ("matrix", 2, 1.5)]
    prompts = {data.manifest.question(data.manifest.techniques[t]) for t in ("node-link", "matrix")}
    assert {r["messages"][0]["content"][1]["text"] for r in server.requests} == prompts
    sent = {(r["model"], r["temperature"], r["key"]) for r in server.requests}
    assert sent == {("org/eye:7b", 0, f"Bearer {KEY}")}
    methods = (tmp_path / "paper" / "methods.txt").read_text()
    assert data.manifest.question(None) in methods and f"--model {MODEL}" in methods
    firsts = [log.read_text().splitlines()[0] for log in tmp_path.rglob("replies.jsonl")]
    assert {json.loads(line)["prompt"] for line in firsts} == prompts
    assert KEY.encode() not in stored_text(tmp_path) and KEY not in done.err

    cli(*command, "--model", f"{MODEL}:concurrency=2", "--items", 15, "--overwrite")
    assert len(server.requests) == 30
    monkeypatch.setattr(language, "answer_in", lambda *_: 24)
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.delenv("OPENAI_API_KEY")
    run = ask(data, tmp_path, items=15).runs[0]
    assert run.answers.said == [24] * 15 and vizbench.evaluate(run, items=10).items_scored == 10
    with pytest.raises(VizbenchError, match="Set OPENAI_BASE_URL"):
        ask(data, tmp_path, items=16, overwrite=True)


def test_requests_overlap(data, server, tmp_path):
    together = threading.Barrier(12, timeout=30)
    server.respond = lambda request: (together.wait(), server.honest(request))[1]
    assert ask(data, tmp_path, f"{MODEL}:retries=0").ranking[0]["score"] == 0


def test_failed_requests_are_retried_and_never_scored(data, server, tmp_path):
    pictures, tries = data.pngs("node-link", "test"), Counter()
    faults = [failure(429), failure(500), failure(503), (200, b'{"choices": [{"mes'), (200, {})]
    faults += [completion("2", "error"), "slow"]

    def flaky(request):
        tries[at := pictures.index(picture_in(request))] += 1
        if at == 11:
            return failure(500, f"The key {KEY} broke it.")
        if at >= len(faults) or tries[at] > 1:
            return server.honest(request)
        return time.sleep(1.5) or completion("0") if faults[at] == "slow" else faults[at]

    server.respond = flaky
    with pytest.raises(VizbenchError, match=r"1 of 12 requests .* \(status 500: The key \[key\]"):
        ask(data, tmp_path, f"{MODEL}:timeout=1,retries=1")
    assert not list(tmp_path.rglob("run.json"))
    (log,) = tmp_path.rglob("replies.jsonl")
    log.write_bytes(log.read_bytes()[:-20])  # as a kill in the middle of a line leaves it
    server.respond, server.requests = server.honest, []
    found = ask(data, tmp_path)
    assert len(server.requests) == 2 and found.runs[0].metrics["accuracy"] == 1
    ask(data, tmp_path)
    assert len(server.requests) == 2


def test_refusals_and_cut_off_replies_are_stored_as_unreadable(data, server, tmp_path, capsys):
    pictures = data.pngs("node-link", "test")
    odd = [completion("There are 2", "length"), completion(None, refusal="Rule 25 forbids it.")]
    odd += [failure(400, "Blocked by filter 25.", code="content_filter"), completion("24 or 25")]
    special = dict(zip(pictures, odd, strict=False))
    server.respond = lambda request: special.get(picture_in(request)) or server.honest(request)
    (run,) = ask(data, tmp_path, f"{MODEL}:max_tokens=9").runs
    assert run.answers.said == [None] * 4 + data.rows("test")["label"][4:12].tolist()
    told = capsys.readouterr().err
    assert "33.3% of the replies" in told and "1 cut off" in told and "2 refused" in told
    assert {request["max_tokens"] for request in server.requests} == {9}
    assert "Rule 25 forbids it." in (run.path / "replies.jsonl").read_text()


@pytest.mark.parametrize(
    ("response", "fix"),
    [
        (failure(401), "Check OPENAI_API_KEY"),
        (failure(404), "Check the model's name"),
        (failure(400, param="temperature"), "Add :temperature=1"),
        (failure(502), "Repeat the command"),
    ],
)
def test_a_server_that_cannot_answer_is_not_sent_everything(data, server, tmp_path, response, fix):
    server.respond = lambda _: time.sleep(0.01) or response
    with pytest.raises(VizbenchError, match=f"30 of 30 requests .* {fix}"):
        ask(data, tmp_path, f"{MODEL}:concurrency=1,retries=0", items=None)
    assert len(server.requests) < 15


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("api", "Name the model too"),
        ("vlm:tiles=true", "Name the model too"),
        ("api:eye:concurency=2", "Did you mean concurrency"),
        ("api:eye:concurrency=0", "not allowed"),
        ("vlm:./absent", "is no folder"),
    ],
)
def test_a_mistaken_name_is_refused_before_any_work(data, server, tmp_path, model, cause):
    with pytest.raises(VizbenchError, match=cause):
        ask(data, tmp_path / "out", model)
    assert not (tmp_path / "out").exists()


def test_a_language_model_enters_the_short_track_and_is_rerun(
    data, server, board, tmp_path, short_track
):
    with pytest.raises(VizbenchError, match="short track needs --items 10"):
        vizbench.submit(ask(data, tmp_path / "few", items=9), board=board)
    (entry,) = vizbench.submit(ask(data, tmp_path / "out"), board=board).entries
    assert entry.name == "node-count--node-link--short"
    site = vizbench.build_leaderboard(board, out=tmp_path / "site")
    rows = json.loads(site.with_name("leaderboard.json").read_text())["rows"]
    own, reference = (row for row in rows if row["track"] == "short")
    assert (own["setting"], own["items"], own["score"], own["seeds"]) == ("zero-shot", 10, 0, 1)
    assert own["command"].endswith(f"--model {MODEL} --items 10 --out out/node-count-node-link")
    said = json.loads((board / reference["entry"] / "predictions.json").read_text())
    errors = [abs(row[:10] - data.rows("test")["label"][:10]).mean() for row in said.values()]
    assert reference["score"] == pytest.approx(sum(errors) / 3)
    server.respond, server.requests = lambda _: completion("I guess 99."), []
    rerun = vizbench.rerun_entry(entry, records=tmp_path / "records", workers=1)
    assert not rerun.reproduced and len(server.requests) == 10


@pytest.fixture(scope="module")
def tiny_model(tmp_path_factory):
    """SmolVLM's architecture, with a vocabulary of a few numbers."""
    import tokenizers
    import torch
    import transformers as hf

    words = ["<unk>", "<pad>", "<end>", *map(str, range(20, 26))]
    core = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({word: at for at, word in enumerate(words)}, "<unk>")
    )
    core.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    special = {"unk_token": "<unk>", "pad_token": "<pad>", "eos_token": "<end>"}
    processor = hf.Idefics3Processor(
        hf.Idefics3ImageProcessor(size={"longest_edge": 128}, max_image_size={"longest_edge": 64}),
        hf.PreTrainedTokenizerFast(tokenizer_object=core, **special),
        image_seq_len=4,
        chat_template="{{ messages[0].content[1].text }} <image>",
    )
    small = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
    small |= {"num_attention_heads": 2, "initializer_range": 1.0}
    ids = {"pad_token_id": 1, "eos_token_id": 2, "bos_token_id": None}
    config = hf.Idefics3Config(
        text_config=small | ids | {"model_type": "llama", "vocab_size": len(processor.tokenizer)},
        vision_config=small | {"image_size": 64, "patch_size": 16},
        image_token_id=processor.image_token_id,
        pad_token_id=1,
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = hf.Idefics3ForConditionalGeneration(config)
    model.generation_config = hf.GenerationConfig(do_sample=True, **ids)
    folder = tmp_path_factory.mktemp("models") / "tiny-eye"
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder


@pytest.mark.parametrize("tiles", [False, True])
def test_batches_reply_as_a_loop_over_the_pipeline_does(data, tiny_model, tmp_path, tiles):
    from transformers import pipeline

    model = f"vlm:{tiny_model}:max_tokens=6,batch=5,tiles={tiles}"
    (run,) = ask(data, tmp_path, model, "matrix", device="cpu").runs
    replies = list(map(json.loads, (run.path / "replies.jsonl").read_text().splitlines()))
    loop = pipeline("image-text-to-text", str(tiny_model), device="cpu")
    loop.processor.image_processor.do_image_splitting = tiles
    greedy = {
        "return_full_text": False,
        "generate_kwargs": {"do_sample": False, "max_new_tokens": 6},
    }
    for reply, png in zip(replies, data.pngs("matrix", "test", 12), strict=True):
        chat = vlm.chat(Image.open(io.BytesIO(png)).convert("RGB"), reply["prompt"])
        assert reply["text"].strip() == loop(text=chat, **greedy)[0]["generated_text"].strip()
    assert len({reply["text"] for reply in replies}) > 1
    assert str(tiny_model.parent).encode() not in stored_text(run.path)


def test_a_batch_that_does_not_fit_is_halved(data, tiny_model, monkeypatch):
    import torch

    answer, sizes = vlm.TransformersModel._answer, []

    def cramped(self, processor, model, batch):
        sizes.append(len(batch))
        if len(batch) > 2:
            raise torch.OutOfMemoryError
        return answer(self, processor, model, batch)

    monkeypatch.setattr(vlm.TransformersModel, "_answer", cramped)
    questions = [Question("", "?", png, "") for png in data.pngs("matrix", "test", 5)]
    replies = list(
        vlm.TransformersModel(str(tiny_model), max_tokens=1).replies(questions, "cpu", 1)
    )
    assert [question for question, _ in replies] == questions and sizes == [5, 2, 2, 1]


def test_a_repositorys_own_code_is_never_run(data, tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model, tmp_path / "custom")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModelForImageTextToText": "own.Model"}
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    with pytest.raises(VizbenchError, match="which vizbench never runs"):
        ask(data, tmp_path / "out", f"vlm:{folder}")
    assert not (tmp_path / "ran").exists()
