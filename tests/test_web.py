from urllib.parse import urlsplit

import httpx
import pytest
from pydantic import BaseModel

from vizbench.core.errors import VizbenchError
from vizbench.web.app import create_app
from vizbench.web.server import running

SCRIPT = """
import { api, el, facts } from "/web/helpers.js";
document.body.append(facts(await api("/echo", { text: "<b>bold</b>" })));
api("/mistake").catch((error) => document.body.append(el("p", {}, error.message)));
"""


class Text(BaseModel):
    text: str


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("viewer") / "static"
    folder.mkdir()
    (folder.parent / "private.txt").write_text("private")
    (folder / "viewer.html.jinja").write_text("<h1>{{ title }}</h1>")
    (folder / "viewer.css").write_text("")
    (folder / "viewer.js").write_text(SCRIPT)
    made = create_app("a <i>title</i>", folder)

    @made.post("/echo")
    def echo(body: Text):
        return body

    @made.get("/mistake")
    def mistake():
        raise VizbenchError("No such thing.")

    return made


@pytest.fixture(scope="module")
def client(app):
    with running(app) as address, httpx.Client(base_url=address, trust_env=False) as opened:
        yield opened


def test_only_local_names_are_answered(client):
    assert client.base_url.host == "127.0.0.1"
    statuses = [
        client.get("/", headers={"host": host}).status_code
        for host in ("localhost:9", "[::1]:9", "site.invalid", "localhost.site.invalid")
    ]
    assert statuses == [200, 200, 400, 400]


def test_other_sites_cannot_post(client):
    def status(**headers):
        return client.post("/echo", json={"text": "a"}, headers=headers).status_code

    assert status(origin=str(client.base_url).rstrip("/")) == 200
    assert status(origin="http://site.invalid") == status(origin="http://127.0.0.1:9") == 403
    assert status(**{"content-type": "text/plain"}) == 415


def test_mistakes_are_one_line_of_json(client):
    answer = client.get("/mistake")
    assert (answer.status_code, answer.json()) == (400, {"error": "No such thing."})
    assert client.post("/echo", json={}).json() == {"error": "body.text: Field required"}


def test_files_beside_the_viewers_own_are_not_served(client):
    assert client.get("/static/viewer.js").text == SCRIPT
    assert client.get("/static/%2e%2e/private.txt").status_code == 404


def test_a_busy_port_is_named(app, client):
    port = urlsplit(str(client.base_url)).port
    with pytest.raises(VizbenchError, match=f"Port {port} is in use"), running(app, port):
        pass


def test_text_stays_text_in_the_page(client, page):
    page.goto(str(client.base_url))
    assert page.inner_text("h1") == "a <i>title</i>"
    assert page.inner_text("td") == "<b>bold</b>"
    assert page.inner_text("p") == "No such thing."
