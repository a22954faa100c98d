"""`api:NAME`: a model behind any server that speaks OpenAI's chat protocol."""

import base64
import os
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from threading import Event
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from vizbench.core.errors import VizbenchError
from vizbench.core.extras import require_extra
from vizbench.execution.progress import note
from vizbench.observers.language import LanguageModel, Replies
from vizbench.observers.replies import Question, Reply

URL, KEY = "OPENAI_BASE_URL", "OPENAI_API_KEY"
OPENAI_URL = "https://api.openai.com/v1"
FILTERED = ("content_filter", "content_policy_violation")
ENDINGS = {"length": "cut off", "content_filter": "refused"}
FIXES = {
    401: f"Check {KEY}.",
    403: f"Check what {KEY} may use.",
    404: f"Check the model's name, and that {URL} ends as the server wants, mostly in /v1.",
}
FAILURES_IN_A_ROW = 8
"""After these, a round sends no more: the server is down or has had enough."""


class Failure(NamedTuple):
    cause: str
    fix: str = ""
    """Given where no request can succeed until the user has done this."""


@dataclass(frozen=True)
class ServedModel(LanguageModel):
    """api:NAME asks a model on the OpenAI-compatible server at OPENAI_BASE_URL"""

    PACING = ("concurrency", "retries", "timeout")
    LIBRARIES = ("openai",)

    max_tokens: PositiveInt | None = None
    temperature: NonNegativeFloat = 0.0
    concurrency: PositiveInt = 32
    retries: NonNegativeInt = 4
    timeout: PositiveFloat = 300.0

    def version(self) -> str:
        require_extra("api", "api:")
        return ""

    def description(self) -> str:
        limit = f", for up to {self.max_tokens:,} tokens" if self.max_tokens else ""
        return (
            "It is a vision-language model, asked through an OpenAI-compatible server without "
            f"examples, at temperature {self.temperature:g}{limit}."
        )

    def source(self) -> str:
        """Without the path and the user's part, either of which can hold a secret."""
        url = os.environ.get(URL) or (OPENAI_URL if os.environ.get(KEY) else "")
        try:
            parts = urlsplit(url)
            is_whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_whole = False
        if url and not is_whole:
            raise VizbenchError(f"{URL} is no address. Write it like http://localhost:8000/v1.")
        return url and f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"

    def replies(self, questions: Sequence[Question], device: str, threads: int) -> Replies:
        if not (server := self.source()):
            raise VizbenchError(
                f"api:{self.name} needs a server. Set {URL} to its address, or {KEY} for OpenAI's."
            )
        waiting, at_once = list(questions), min(self.concurrency, len(questions))
        note(f"Sending {len(waiting):,} requests for {self.name} to {server}, {at_once} at a time.")
        with self._client() as client:
            while True:
                left, failure = yield from self._round(client, waiting, at_once)
                if not failure:
                    return
                if failure.fix or len(left) == len(waiting):
                    raise VizbenchError(
                        f"{len(left):,} of {len(questions):,} requests to {server} are unanswered "
                        f"({failure.cause}), so nothing was scored. "
                        + (failure.fix or "Repeat the command to send only those.")
                    )
                waiting, at_once = left, max(at_once // 2, 1)
                note(f"Trying {len(left):,} again, {at_once} at a time ({failure.cause}).")

    def _client(self) -> Any:
        from openai import OpenAI

        key = os.environ.get(KEY, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise VizbenchError(f"{KEY} holds characters that no key has. Copy it again.")
        return OpenAI(
            base_url=os.environ.get(URL) or OPENAI_URL,
            api_key=key or "none",  # the client wants one, and a local server does not
            max_retries=self.retries,
            timeout=self.timeout,
        )

    def _round(
        self, client: Any, questions: list[Question], at_once: int
    ) -> Generator[tuple[Question, Reply], None, tuple[list[Question], Failure | None]]:
        """Returns the questions that are left, those that failed last, and the telling failure."""
        stopped = Event()

        def ask(question: Question) -> tuple[Question, Reply | Failure | None]:
            return question, None if stopped.is_set() else self._ask(client, question)

        unsent, failed, failure, in_a_row = [], [], None, 0
        # Unlike an executor's, these threads do not hold up Ctrl-C.
        with ThreadPool(at_once) as pool:
            for question, outcome in pool.imap_unordered(ask, questions):
                if isinstance(outcome, Reply):
                    in_a_row = 0
                    yield question, outcome
                elif outcome:
                    failed.append(question)
                    in_a_row += 1
                    failure = failure if failure and failure.fix else outcome
                    if failure.fix or in_a_row >= FAILURES_IN_A_ROW:
                        stopped.set()
                else:
                    unsent.append(question)
        return unsent + failed, failure

    def _ask(self, client: Any, question: Question) -> Reply | Failure:
        """The client itself retries time-outs, 429 and 5xx, and waits as the server asks."""
        import openai

        try:
            response = client.chat.completions.create(**self.request(question))
        except openai.APIStatusError as error:
            said = error.body.get("message") if isinstance(error.body, dict) else error.body
            said = _without_key(" ".join(str(said or "").split()))[:300]
            if error.code in FILTERED:
                return Reply(text=said, ending="refused", source=self.source())
            return Failure(f"status {error.status_code}: {said}".rstrip(": ."), _fix_for(error))
        except openai.APITimeoutError:
            return Failure(f"no reply within :timeout={self.timeout:g} seconds")
        except openai.APIConnectionError:
            return Failure("the connection failed")
        except (openai.APIError, ValueError):
            return Failure("the reply was not whole JSON")
        try:
            return self._reply(response.choices[0])
        except (AttributeError, LookupError, TypeError, ValueError):
            return Failure("the reply held no finished message")

    def request(self, question: Question) -> dict[str, Any]:
        address = f"data:image/png;base64,{base64.b64encode(question.png).decode()}"
        content = [
            {"type": "image_url", "image_url": {"url": address}},
            {"type": "text", "text": question.prompt},
        ]
        # OpenAI's own models have moved on to a name that many other servers ignore.
        is_openai = OPENAI_URL.startswith(f"{self.source()}/")
        limit = {"max_completion_tokens" if is_openai else "max_tokens": self.max_tokens}
        return {
            "model": self.name,
            "messages": [{"role": "user", "content": content}],
            "temperature": self.temperature,
            **(limit if self.max_tokens else {}),
        }

    def _reply(self, choice: Any) -> Reply:
        if choice.finish_reason in ("error", "abort"):
            raise ValueError("the server gave up midway")
        refusal, text = choice.message.refusal, choice.message.content or ""
        if isinstance(text, list):
            text = "".join(part.get("text", "") for part in text)
        ending: Any = "refused" if refusal else ENDINGS.get(choice.finish_reason, "complete")
        return Reply(text=_without_key(refusal or text), ending=ending, source=self.source())


def _fix_for(error: Any) -> str:
    if error.param == "temperature":
        return "Add :temperature=1 to the model's name."
    if error.code == "insufficient_quota":
        return "Add credit to the account, and repeat the command."
    return FIXES.get(error.status_code, "")


def _without_key(text: str) -> str:
    """Servers echo keys. A stand-in such as `1` or `none` may be part of an honest reply."""
    key = os.environ.get(KEY, "").strip()
    return text.replace(key, "[key]") if len(key) >= 8 else text
