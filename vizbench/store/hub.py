"""Naming and fetching Hugging Face hub repositories."""

import re
from collections.abc import Sequence
from json import JSONDecodeError
from pathlib import Path
from typing import NamedTuple, Self

from vizbench.core.arguments import PathLike
from vizbench.core.errors import VizbenchError

REPO_ID = r"\w[\w.-]*/\w[\w.-]*"
HUB_NAME = re.compile(rf"({REPO_ID})@(\w[\w.-]*(?:/\w[\w.-]*)*)", re.ASCII)
COMMIT = "[0-9a-f]{40}|[0-9a-f]{64}"
SNAPSHOT = re.compile(rf".*/(?:dataset|model|space)s--([^/]+?)--([^/]+)/snapshots/({COMMIT})")


class NotOnHub(VizbenchError):
    """No such repository of this type, as far as the hub or, offline, the cache can tell."""


class HubName(NamedTuple):
    repo: str
    revision: str

    def __str__(self) -> str:
        return f"{self.repo}@{self.revision}"

    @classmethod
    def parse(cls, name: object) -> Self | None:
        """The revision is required, so that a mistyped folder is never looked up on the hub."""
        match = HUB_NAME.fullmatch(name) if isinstance(name, str) else None
        return cls(*match.groups()) if match and not Path(match[0]).exists() else None

    @classmethod
    def of_snapshot(cls, folder: PathLike) -> Self | None:
        """The repository and commit that a folder in the hub client's cache holds."""
        match = SNAPSHOT.fullmatch(Path(folder).resolve().as_posix())
        return cls(f"{match[1]}/{match[2]}", match[3]) if match else None


def fetch(name: HubName, repo_type: str, patterns: Sequence[str]) -> Path:
    """The cached folder with these files of exactly this revision, online or offline.

    `load_dataset` is not used: offline, it ignores the revision.
    """
    from huggingface_hub import errors, snapshot_download

    try:
        return Path(
            snapshot_download(
                name.repo,
                repo_type=repo_type,
                revision=name.revision,
                allow_patterns=list(patterns),
            )
        )
    except errors.RevisionNotFoundError:
        raise VizbenchError(
            f"{name.repo} has no revision {name.revision}. Give one of its tags or commits."
        ) from None
    except errors.RepositoryNotFoundError:
        raise NotOnHub(
            f"The hub has no {repo_type} {name.repo} that you may read. Check the name, and log "
            "in with `hf auth login` if it is private."
        ) from None
    except errors.LocalEntryNotFoundError:
        raise NotOnHub(
            f"The hub cannot be reached, and the cache lacks all or part of {name}. Repeat the "
            "command online."
        ) from None
    except errors.HFValidationError as error:
        raise VizbenchError(f"{name.repo} cannot name a repository. {error}") from None
    except passing_errors() as error:
        raise VizbenchError(
            f"Fetching {name} failed ({cause_of(error)}). Repeat the command to resume."
        ) from None


def passing_errors() -> tuple[type[Exception], ...]:
    """What the client raises when a request fails."""
    from huggingface_hub import errors

    # The HTTP library differs between client versions. Xet raises built-in errors, and a proxy's
    # HTML page fails as JSON.
    return errors.HfHubHTTPError.__bases__[0], ConnectionError, TimeoutError, JSONDecodeError


def cause_of(error: BaseException) -> str:
    """One line, without the request ids and addresses that the client adds."""
    if (response := getattr(error, "response", None)) is not None:
        said = " ".join((getattr(error, "server_message", None) or "").split())
        return f"HTTP {response.status_code} {said}".strip()
    return "its reply is not JSON" if isinstance(error, JSONDecodeError) else type(error).__name__
