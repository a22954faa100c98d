"""Writing to the hub so that repeating a command finishes it, and a tag never moves."""

import hashlib
import re
import time
import warnings
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from huggingface_hub import (
    CommitInfo,
    CommitOperationAdd,
    CommitOperationDelete,
    HfApi,
    errors,
    get_token,
)
from huggingface_hub.hf_api import RepoFile
from huggingface_hub.utils import parse_ratelimit_headers, validate_repo_id
from huggingface_hub.utils.sha import git_hash

from vizbench.core.errors import VizbenchError
from vizbench.execution.progress import note
from vizbench.store.hub import REPO_ID, cause_of, passing_errors

Result = TypeVar("Result")
Operation = CommitOperationAdd | CommitOperationDelete
Files = Mapping[str, Path | bytes]
RETRY_WAITS = (1, 2, 4, 8, 16)
RATE_WINDOW = 300
"""Seconds after which the hub counts an account's requests anew."""
FILES_PER_COMMIT = 90
"""The hub advises under 100, as a commit must be done within a minute."""
# 412: the branch moved. 409: the tag appeared. The next attempt looks at both afresh.
PASSING_STATUSES = (408, 409, 412, 429, 500, 502, 503, 504)
STARTER_FILES = {".gitattributes", "README.md", "index.html", "style.css"}
"""What the hub puts in a new repository."""


@dataclass(frozen=True)
class Upload:
    repo: str
    repo_type: str
    files: Files
    manifest: str
    """The file that shows a repository to be vizbench's."""
    generated: str
    """A pattern for files that vizbench wrote, which go when the new version lacks them."""

    def remote_files(self, api: HfApi, commit: str) -> dict[str, RepoFile]:
        tree = api.list_repo_tree(
            self.repo, recursive=True, revision=commit, repo_type=self.repo_type
        )
        return {file.path: file for file in tree if isinstance(file, RepoFile)}

    def outdated(self, remote: Collection[str]) -> list[str]:
        return [n for n in remote if n not in self.files and re.fullmatch(self.generated, n)]

    def is_stored(self, api: HfApi, commit: str, file: RepoFile) -> bool:
        """Whether a file on the hub is this upload's, byte for byte."""
        content = self.files.get(file.path)
        if content is None:
            return False
        if file.size != (len(content) if isinstance(content, bytes) else content.stat().st_size):
            return False
        if file.lfs:
            return _sha256(content) == file.lfs.sha256
        if file.xet_hash and file.xet_hash == _xet_hash(content):
            return True
        data = content if isinstance(content, bytes) else content.read_bytes()
        if file.blob_id in (git_hash(data), _sha256(b"blob %d\0%b" % (len(data), data))):
            return True
        # The listed id may be that of a pointer to the content, so only the content can tell.
        with TemporaryDirectory(prefix="vizbench-") as scratch:
            stored = api.hf_hub_download(
                self.repo, file.path, repo_type=self.repo_type, revision=commit, local_dir=scratch
            )
            return Path(stored).read_bytes() == data

    def batches(self, remote: Collection[str]) -> list[list[Operation]]:
        """Each commit's operations. The last holds the card and the manifest, which name the rest.

        The client leaves out the files that the hub has already, and commits that change nothing.
        """
        last = [name for name in ("README.md", self.manifest) if name in self.files]
        operations: list[Operation] = [
            *(CommitOperationAdd(n, data) for n, data in self.files.items() if n not in last),
            *map(CommitOperationDelete, self.outdated(remote)),
            *(CommitOperationAdd(name, self.files[name]) for name in dict.fromkeys(last)),
        ]
        ends = range(len(operations), 0, -FILES_PER_COMMIT)
        return [operations[max(0, end - FILES_PER_COMMIT) : end] for end in reversed(ends)]

    def commit(self, api: HfApi, batch: list[Operation], message: str, **where: Any) -> CommitInfo:
        return api.create_commit(
            self.repo, batch, commit_message=message, repo_type=self.repo_type, **where
        )


def _sha256(content: Path | bytes) -> str:
    if isinstance(content, bytes):
        return hashlib.sha256(content).hexdigest()
    with content.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _xet_hash(content: Path | bytes) -> str | None:
    if isinstance(content, Path):
        with suppress(ImportError):  # there are platforms without Xet
            from hf_xet import hash_files

            return hash_files([str(content)])[0].hash
    return None


def check_repo_id(repo: str) -> None:
    try:
        validate_repo_id(repo)
        valid = re.fullmatch(REPO_ID, repo, re.ASCII) is not None
    except errors.HFValidationError:
        valid = False
    if not valid:
        advice = " Give the version with --tag." if "@" in repo else ""
        raise VizbenchError(f"{repo!r} cannot name a repository. Write OWNER/NAME.{advice}")


def commit_and_tag(upload: Upload, tag: str, public: bool, overwrite: bool) -> tuple[str, bool]:
    """The tag's commit, and whether the repository is private."""
    api, repo, kind = HfApi(), upload.repo, upload.repo_type

    def attempt() -> tuple[str, bool]:
        sdk = "static" if kind == "space" else None
        api.create_repo(repo, repo_type=kind, private=not public, exist_ok=True, space_sdk=sdk)
        head = api.repo_info(repo, repo_type=kind)
        refs = api.list_repo_refs(repo, repo_type=kind)
        if tag in [branch.name for branch in refs.branches]:
            raise VizbenchError(f"{tag} is a branch of {repo}. Choose another --tag.")
        if tag in [known.name for known in refs.tags]:
            commit = str(api.repo_info(repo, repo_type=kind, revision=tag).sha)
            _check_tag(api, upload, tag, commit)
            return commit, bool(head.private)
        commit = str(head.sha)
        remote = upload.remote_files(api, commit)
        if upload.manifest not in remote and not overwrite:
            _check_nothing_foreign(api, upload, commit, remote)
        for batch in upload.batches(remote):
            commit = upload.commit(api, batch, f"Publish {tag}", parent_commit=commit).oid
        api.create_tag(repo, tag=tag, revision=commit, repo_type=kind)
        return commit, bool(head.private)

    return _retrying(attempt, repo)


def _check_tag(api: HfApi, upload: Upload, tag: str, commit: str) -> None:
    remote = upload.remote_files(api, commit)
    unlike = (
        n for n in upload.files if n not in remote or not upload.is_stored(api, commit, remote[n])
    )
    if name := next(iter(upload.outdated(remote)), None) or next(unlike, None):
        raise VizbenchError(
            f"{upload.repo}@{tag} exists with other content, in {name} for one, and a tag is "
            "never moved. Choose a new --tag."
        )


def _check_nothing_foreign(
    api: HfApi, upload: Upload, commit: str, remote: Mapping[str, RepoFile]
) -> None:
    """An interrupted upload has no manifest yet, but its files are this one's."""
    for name in sorted(remote.keys() - STARTER_FILES):
        if not upload.is_stored(api, commit, remote[name]):
            raise VizbenchError(
                f"{upload.repo} holds files that vizbench did not write, such as {name}. Choose "
                "another repository, or --overwrite to publish over them."
            )


def open_pull_request(upload: Upload, title: str) -> str:
    """Its address. One that is open under this title is reused, so a repeat opens no second."""
    api, repo, kind = HfApi(), upload.repo, upload.repo_type

    def attempt() -> str:
        requests = api.get_repo_discussions(
            repo, repo_type=kind, discussion_type="pull_request", discussion_status="open"
        )
        opened = next(((r.url, r.git_reference) for r in requests if r.title == title), None)
        head = str(api.repo_info(repo, repo_type=kind).sha)
        for number, batch in enumerate(upload.batches(upload.remote_files(api, head))):
            if opened is None:
                made = upload.commit(api, batch, title, create_pr=True)
                opened = (made.pr_url, made.pr_revision) if made.pr_url else None
            elif number:  # the first batch came with the request
                upload.commit(api, batch, title, revision=opened[1])
        if opened is None:
            raise VizbenchError(f"{repo} holds all of this already, so there is nothing to ask.")
        return opened[0]

    return _retrying(attempt, repo)


def _retrying(attempt: Callable[[], Result], repo: str) -> Result:
    if not get_token():
        raise VizbenchError("Writing to the hub needs a token. Log in with `hf auth login`.")
    waits = iter(RETRY_WAITS)
    failures: tuple[type[Exception], ...] = (
        *passing_errors(),
        RuntimeError,
        ValueError,
        PermissionError,
    )
    while True:
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "It seems that you are about to commit a data")
                return attempt()
        except errors.OfflineModeIsEnabled:
            raise VizbenchError("HF_HUB_OFFLINE is set. Unset it to write to the hub.") from None
        except failures as raised:
            # The client wraps a failed upload in a RuntimeError, and a bad card in a ValueError.
            error = raised if isinstance(raised, passing_errors()) else raised.__cause__ or raised
            wait = _wait_after(error, next(waits, None), repo)
            note(f"The hub failed ({cause_of(error)}). Trying again in {wait:g} s.")
            time.sleep(wait)


def _wait_after(error: BaseException, wait: float | None, repo: str) -> float:
    """How long to wait before the next attempt. Raises if there is to be none."""
    response, cause = getattr(error, "response", None), cause_of(error)
    if isinstance(error, PermissionError) and error.filename:  # a file on this machine
        raise error
    status = 403 if isinstance(error, PermissionError) else getattr(response, "status_code", None)
    if status in (401, 403, 404):
        raise VizbenchError(
            f"The hub refuses access to {repo} ({cause}). Check the name, and log in with a "
            "token that may write there: `hf auth login`."
        ) from None
    refused = status is not None and status not in PASSING_STATUSES
    if refused or (isinstance(error, ValueError) and not isinstance(error, passing_errors())):
        reason = cause if refused else " ".join(str(error).split())
        raise VizbenchError(f"The upload to {repo} is refused: {reason}.") from None
    if wait is None:
        raise VizbenchError(
            f"The hub keeps failing ({cause}). Repeat the command later: it resumes."
        ) from None
    headers = response.headers if response is not None else {}
    if status == 429 and (limit := parse_ratelimit_headers(headers)):
        return min(limit.reset_in_seconds, RATE_WINDOW) + 1
    if (asked := headers.get("Retry-After", "")).isdecimal():
        return min(int(asked), RATE_WINDOW)
    # Xet names the status only in its message. Together, these waits outlast a window.
    is_limited = status == 429 or "Too Many Requests" in str(error)
    return RATE_WINDOW / len(RETRY_WAITS) + 1 if is_limited else wait
