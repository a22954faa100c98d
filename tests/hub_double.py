"""A hub on loopback, and a process whose real clients talk to it and to nothing else."""

import base64
import contextlib
import hashlib
import io
import json
import multiprocessing
import os
import re
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from unittest import mock
from urllib.parse import parse_qs, unquote, urlsplit

import cloudpickle
import pytest

TOKEN = "hf_" + "dummy" * 7
LFS_SUFFIXES = (".parquet", ".safetensors", ".png")
REPO = r"(?P<repo>[^/]+/[^/]+)"
API = rf"/api/(?P<kind>dataset|model|space)s/{REPO}"
FILES = rf"(?:/(?P<kind>dataset|space)s)?/{REPO}"


class Refusal(Exception):
    """Its arguments are the status and the X-Error-Code."""


@dataclass
class Repo:
    private: bool
    sdk: str | None = None
    commits: dict = field(default_factory=dict)
    refs: dict = field(default_factory=dict)
    tags: dict = field(default_factory=dict)
    pull_requests: list = field(default_factory=list)
    hash: str = "sha1"

    def commit(self, files, ref="main"):
        sha = hashlib.new(self.hash, os.urandom(20)).hexdigest()
        self.commits[sha], self.refs[ref] = files, sha
        return sha

    def resolve(self, revision):
        sha = (self.tags | self.refs).get(revision, revision)
        if sha not in self.commits:
            raise Refusal(404, "RevisionNotFound")
        return sha

    def files(self, revision="main"):
        return self.commits[self.resolve(revision)]


def _oid(path, content, hash="sha1"):
    if path.endswith(LFS_SUFFIXES):
        return hashlib.sha256(content).hexdigest()
    return hashlib.new(hash, b"blob %d\0" % len(content) + content).hexdigest()


class Hub:
    """`fault(method, path)` may give a status to answer with, "drop" to hang up on a request, or
    "lose" to carry it out and hang up on the reply. A pair of status and headers
    comes as a proxy's HTML page.

    With `lists_lfs` off, a large file is listed as in a Xet repository, by its pointer's id.
    """

    def __init__(self):
        self.repos, self.blobs, self.requests, self.lists_lfs = {}, {}, [], True
        self.fault, self.lock = lambda method, path: None, threading.Lock()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.hub, self.url = self, f"http://127.0.0.1:{self.server.server_port}"
        self.server.handle_error = lambda *_: None  # killed clients break their pipes
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()

    def environment(self, home):
        return {
            "HF_ENDPOINT": self.url,
            "HF_HOME": str(home),
            "HF_HUB_CACHE": str(home / "hub"),
            "HF_TOKEN": TOKEN,
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_HUB_DISABLE_PROGRESS_BARS": "1",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
            "OMP_NUM_THREADS": "1",
        }

    def add_repo(self, kind, name, files=(), private=False, sdk=None, hash="sha1"):
        repo = self.repos[kind, name] = Repo(private, sdk, hash=hash)
        repo.commit({".gitattributes": b"*.parquet filter=lfs\n", **dict(files)})
        return repo

    def answer(self, method, path, query, body):
        routes = [
            ("POST", "/api/repos/create", self._create),
            ("POST", "/api/validate-yaml", lambda request: {}),
            ("POST", rf"{API}/preupload/(?P<rev>[^/]+)", self._preupload),
            ("POST", rf"{FILES}\.git/info/lfs/objects/batch", self._batch),
            ("PUT", r"/blobs/(?P<path>\w+)", self._put),
            ("POST", rf"{API}/commit/(?P<rev>[^/]+)", self._commit),
            ("POST", rf"{API}/tag/(?P<rev>[^/]+)", self._tag),
            ("GET", rf"{API}/refs", self._refs),
            ("GET", rf"{API}/discussions", self._discussions),
            ("GET", rf"{API}(?:/revision/(?P<rev>.+))?", self._info),
            ("GET", rf"{API}/tree/(?P<rev>[^/]+)(?:/(?P<path>.*))?", self._tree),
            ("GET", rf"{FILES}/resolve/(?P<rev>[^/]+)/(?P<path>.+)", self._resolve),
        ]
        for verb, pattern, respond in routes:
            if verb == method.replace("HEAD", "GET") and (match := re.fullmatch(pattern, path)):
                parts = {name: unquote(text) for name, text in match.groupdict().items() if text}
                repo = self.repos.get((parts.get("kind", "model"), parts.get("repo")))
                if "repo" in parts and not repo:
                    raise Refusal(404, "RepoNotFound")
                request = {"rev": "main", "path": "", **parts, "query": query, "body": body}
                return respond(SimpleNamespace(**request, stored=repo))
        raise Refusal(404, "EntryNotFound")

    def _create(self, request):
        asked = json.loads(request.body)
        kind, name = asked.get("type", "model"), f"{asked['organization']}/{asked['name']}"
        reply = {"url": f"{self.url}/{'' if kind == 'model' else kind + 's/'}{name}"}
        if (kind, name) in self.repos:
            return 409, {}, reply
        private = asked.get("private") or asked.get("visibility") == "private"
        starter = {"index.html": b"Hello", "style.css": b"", "README.md": b""}
        self.add_repo(kind, name, starter if kind == "space" else {}, private, asked.get("sdk"))
        return reply

    def _preupload(self, request):
        held = request.stored.files(request.rev)
        paths = [file["path"] for file in json.loads(request.body)["files"]]
        oids = {path: _oid(path, held[path], request.stored.hash) for path in paths if path in held}
        return {
            "files": [
                {"path": path, "uploadMode": "lfs" if path.endswith(LFS_SUFFIXES) else "regular"}
                | {"shouldIgnore": False, "oid": oids.get(path)}
                for path in paths
            ]
        }

    def _batch(self, request):
        objects = json.loads(request.body)["objects"]
        for one in objects:
            if one["oid"] not in self.blobs:
                one["actions"] = {"upload": {"href": f"{self.url}/blobs/{one['oid']}"}}
        return {"objects": objects}

    def _put(self, request):
        if hashlib.sha256(request.body).hexdigest() != request.path:
            raise Refusal(400, "BadDigest")
        self.blobs[request.path] = request.body
        return {}

    def _commit(self, request):
        repo, lines = request.stored, [json.loads(line) for line in request.body.splitlines()]
        files, header = dict(repo.files(request.rev)), lines[0]["value"]
        if header.get("parentCommit") not in (None, repo.resolve(request.rev)):
            raise Refusal(412, "StaleParent")
        for key, value in ((line["key"], line["value"]) for line in lines[1:]):
            if key == "deletedFile":
                del files[value["path"]]
            elif key == "lfsFile":
                files[value["path"]] = self.blobs[value["oid"]]
            else:
                files[value["path"]] = base64.b64decode(value["content"])
        page, ref, address = f"{self.url}/{request.kind}s/{request.repo}", request.rev, None
        if "create_pr" in request.query:
            repo.pull_requests.append(header["summary"])
            number = len(repo.pull_requests)
            ref, address = f"refs/pr/{number}", f"{page}/discussions/{number}"
        sha = repo.commit(files, ref)
        return {"commitOid": sha, "commitUrl": f"{page}/commit/{sha}", "pullRequestUrl": address}

    def _tag(self, request):
        tag = json.loads(request.body)["tag"]
        if tag in request.stored.tags:
            raise Refusal(409, "TagExists")
        request.stored.tags[tag] = request.stored.resolve(request.rev)
        return {}

    def _refs(self, request):
        def listed(refs):
            return [{"name": name, "ref": name, "targetCommit": sha} for name, sha in refs.items()]

        repo = request.stored
        return {"branches": listed(repo.refs), "converts": [], "tags": listed(repo.tags)}

    def _discussions(self, request):
        found = [
            {"title": title, "num": number, "status": "open", "isPullRequest": True}
            | {"createdAt": "2026-01-01T00:00:00.000Z"}
            | {"repo": {"name": request.repo, "type": request.kind}}
            for number, title in enumerate(request.stored.pull_requests, start=1)
        ]
        return {"discussions": found, "count": len(found), "start": 0}

    def _info(self, request):
        repo = request.stored
        return {
            "id": request.repo,
            "sha": repo.resolve(request.rev),
            "private": repo.private,
            "siblings": [{"rfilename": path} for path in repo.files(request.rev)],
        }

    def _tree(self, request):
        prefix, listed = f"{request.path}/".lstrip("/"), {}
        recursive = request.query.get("recursive", [""])[0].lower() == "true"
        for path, content in request.stored.files(request.rev).items():
            first, slash, _ = path.removeprefix(prefix).partition("/")
            if path.startswith(prefix) and slash:
                listed[prefix + first] = {"type": "directory", "oid": "0" * 40}
            if path.startswith(prefix) and (recursive or not slash):
                file = {"size": len(content), "oid": _oid(path, content, request.stored.hash)}
                lfs = {"lfs": file | {"pointerSize": 130}} if path.endswith(LFS_SUFFIXES) else {}
                if lfs and not self.lists_lfs:
                    lfs = {"oid": _oid("", f"pointer {file['oid']}".encode(), request.stored.hash)}
                listed[path] = {"type": "file", **file, **lfs}
        if prefix and not listed:
            raise Refusal(404, "EntryNotFound")
        return [{"path": path, **item} for path, item in listed.items()]

    def _resolve(self, request):
        sha = request.stored.resolve(request.rev)
        if (content := request.stored.files(sha).get(request.path)) is None:
            raise Refusal(404, "EntryNotFound")
        return 200, {"X-Repo-Commit": sha, "ETag": f'"{_oid(request.path, content)}"'}, content


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def respond(self):
        hub, url = self.server.hub, urlsplit(self.path)
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        with hub.lock:
            hub.requests.append((self.command, url.path))
            fault = hub.fault(self.command, url.path) if len(body) == length else "drop"
            try:
                if fault not in (None, "lose"):
                    raise Refusal(fault, "Fault")
                writes = self.command == "POST" and "validate" not in url.path
                if writes and self.headers.get("Authorization") != f"Bearer {TOKEN}":
                    raise Refusal(401, "Unauthorized")
                reply = hub.answer(self.command, url.path, parse_qs(url.query), body)
            except Refusal as refusal:
                status, code = refusal.args
                if isinstance(status, tuple):
                    reply = *status, b"<html>Bad Gateway</html>"
                else:
                    reply = status, {"X-Error-Code": code}, {"error": code}
        if fault in ("drop", "lose"):
            self.close_connection = True
            return
        status, headers, content = reply if isinstance(reply, tuple) else (200, {}, reply)
        if not isinstance(content, bytes):
            content, headers["Content-Type"] = json.dumps(content).encode(), "application/json"
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(content))}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = do_PUT = respond

    def log_message(self, *_):
        pass


def _set_up(environment):
    assert "huggingface_hub" not in sys.modules
    os.environ.update(environment)


def _call(environment, job):
    from huggingface_hub import constants

    assert constants.ENDPOINT.startswith("http://127.0.0.1:")
    pause, (function, arguments, options) = time.sleep, cloudpickle.loads(job)
    with mock.patch.dict(os.environ, environment), mock.patch("time.sleep", lambda _: pause(0)):
        return function(*arguments, **options)


def run_command(*arguments):
    from vizbench.cli.main import main

    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["vizbench", *map(str, arguments)]),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    return ended.value.code or 0, out.getvalue(), err.getvalue()


class Client:
    """The clients read their settings on import, so they get a process of their own.

    Waits between retries are skipped there.
    """

    def __init__(self, environment):
        self.environment = environment
        self.executor = ProcessPoolExecutor(
            1, multiprocessing.get_context("spawn"), _set_up, (environment,)
        )

    def call(self, function, *arguments, **options):
        own = {name: value for name, value in os.environ.items() if name.startswith("VIZBENCH_")}
        job = cloudpickle.dumps((function, arguments, options))
        return self.executor.submit(_call, own, job).result()

    def cli(self, *arguments, code=0):
        ended, out, err = self.call(run_command, *arguments)
        assert code in (None, ended), err
        as_json = json.loads(out) if "--json" in arguments and ended == 0 else None
        return SimpleNamespace(code=ended, out=out, err=err, json=as_json)


@pytest.fixture(scope="session")
def hub_and_client(tmp_path_factory):
    hub = Hub()
    client = Client(hub.environment(tmp_path_factory.mktemp("hf-home")))
    yield hub, client
    client.executor.shutdown()
    hub.server.shutdown()


@pytest.fixture
def hub(hub_and_client):
    hub = hub_and_client[0]
    hub.repos, hub.blobs, hub.requests, hub.fault = {}, {}, [], lambda method, path: None
    hub.lists_lfs = True
    return hub


@pytest.fixture
def client(hub, hub_and_client):
    return hub_and_client[1]
