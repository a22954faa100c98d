"""Writing to the hub so that repeating a command finishes it, and a tag never moves."""

import hashlib
import re
import time
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, errors, get_token
from huggingface_hub.hf_api import RepoFile
from huggingface_hub.utils import validate_repo_id

from vizbench.core.errors import VizbenchError, first_few
from vizbench.execution.progress import note
from vizbench.store.hub import REPO_ID, cause_of, transport_error

Result = TypeVar("Result")
Files = Mapping[str, Path | bytes]
RETRY_WAITS = (1, 2, 4, 8, 16)
LONGEST_WAIT = 300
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

    def changes(self, remote: Mapping[str, RepoFile]) -> tuple[list[str], list[str]]:
        """The files to add or replace, and those to delete."""
        new = [n for n, data in self.files.items() if n not in remote or _differs(data, remote[n])]
        return new, [n for n in remote if n not in self.files and re.fullmatch(self.generated, n)]

    def operations(
        self, remote: Mapping[str, RepoFile]
    ) -> list[CommitOperationAdd | CommitOperationDelete]:
        new, gone = self.changes(remote)
        adds = [CommitOperationAdd(name, self.files[name]) for name in new]
        return [*adds, *map(CommitOperationDelete, gone)]


def _differs(content: Path | bytes, remote: RepoFile) -> bool:
    if remote.lfs and isinstance(content, Path):
        with content.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() != remote.lfs.sha256
    data = content if isinstance(content, bytes) else content.read_bytes()
    if remote.lfs:
        return hashlib.sha256(data).hexdigest() != remote.lfs.sha256
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data)).hexdigest() != remote.blob_id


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
            new, gone = upload.changes(upload.remote_files(api, commit))
            if new or gone:
                raise VizbenchError(
                    f"{repo}@{tag} exists with other content ("
                    f"{first_few(new + gone, 3)}), and a tag "
                    "is never moved. Choose a new --tag."
                )
            return commit, bool(head.private)
        commit = str(head.sha)
        remote = upload.remote_files(api, commit)
        foreign = sorted(remote.keys() - STARTER_FILES)
        if foreign and upload.manifest not in remote and not overwrite:
            raise VizbenchError(
                f"{repo} holds files that vizbench did not write ({first_few(foreign, 3)}). Choose "
                "another repository, or --overwrite to publish over them."
            )
        if operations := upload.operations(remote):
            commit = api.create_commit(
                repo,
                operations,
                commit_message=f"Publish {tag}",
                repo_type=kind,
                parent_commit=commit,
            ).oid
        api.create_tag(repo, tag=tag, revision=commit, repo_type=kind)
        return commit, bool(head.private)

    return _retrying(attempt, repo)


def open_pull_request(upload: Upload, title: str) -> str:
    """Its address. One that is open under this title is reused, so a repeat opens no second."""
    api, repo, kind = HfApi(), upload.repo, upload.repo_type

    def attempt() -> str:
        for request in api.get_repo_discussions(
            repo, repo_type=kind, discussion_type="pull_request", discussion_status="open"
        ):
            if request.title == title:
                return request.url
        head = str(api.repo_info(repo, repo_type=kind).sha)
        if not (operations := upload.operations(upload.remote_files(api, head))):
            raise VizbenchError(f"{repo} holds all of this already, so there is nothing to ask.")
        commit = api.create_commit(
            repo, operations, commit_message=title, repo_type=kind, create_pr=True
        )
        return str(commit.pr_url)

    return _retrying(attempt, repo)


def _retrying(attempt: Callable[[], Result], repo: str) -> Result:
    if not get_token():
        raise VizbenchError("Writing to the hub needs a token. Log in with `hf auth login`.")
    waits = iter(RETRY_WAITS)
    while True:
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "It seems that you are about to commit a data")
                return attempt()
        except errors.OfflineModeIsEnabled:
            raise VizbenchError("HF_HUB_OFFLINE is set. Unset it to write to the hub.") from None
        except (errors.HfHubHTTPError, transport_error(), RuntimeError, ValueError) as raised:
            # The client wraps a failed upload in a RuntimeError, and a bad card in a ValueError.
            wrapped = not isinstance(raised, transport_error())
            error = raised.__cause__ or raised if wrapped else raised
            wait = _wait_after(error, next(waits, None), repo)
            note(f"The hub failed ({cause_of(error)}). Trying again in {wait:g} s.")
            time.sleep(wait)


def _wait_after(error: BaseException, wait: float | None, repo: str) -> float:
    """How long to wait before the next attempt. Raises if there is to be none."""
    response, cause = getattr(error, "response", None), cause_of(error)
    if response is not None and response.status_code in (401, 403, 404):
        raise VizbenchError(
            f"The hub refuses access to {repo} ({cause}). Check the name, and log in with a "
            "token that may write there: `hf auth login`."
        ) from None
    refused = response is not None and response.status_code not in PASSING_STATUSES
    if refused or (isinstance(error, ValueError) and response is None):
        reason = cause if refused else " ".join(str(error).split())
        raise VizbenchError(f"The upload to {repo} is refused: {reason}.") from None
    if wait is None:
        raise VizbenchError(
            f"The hub keeps failing ({cause}). Repeat the command later: it resumes, and nothing "
            "half-written is visible."
        ) from None
    asked = response.headers.get("Retry-After", "") if response is not None else ""
    return min(int(asked), LONGEST_WAIT) if asked.isdecimal() else wait
