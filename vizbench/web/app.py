"""The application that a viewer adds its routes to."""

from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from jinja2 import Environment, FileSystemLoader

from vizbench.core.errors import VizbenchError, first_fault
from vizbench.web.guard import LocalOnly, refusal

SHARED = Path(__file__).parent / "static"


def create_app(title: str, folder: Path) -> FastAPI:
    """An app that serves one page, and answers a `VizbenchError` with 400 and `{"error": ...}`.

    `folder` is served as /static/ and holds `viewer.html.jinja` (the page's body, which may use
    `title`), `viewer.css` and `viewer.js` (a module, which may import from /web/helpers.js).
    Clients must call the server localhost: `TestClient(app, base_url="http://localhost")`.
    """
    templates = Environment(loader=FileSystemLoader([SHARED, folder]), autoescape=True)
    page = templates.get_template("page.html.jinja").render(title=title)

    app = FastAPI(openapi_url=None)
    app.add_middleware(LocalOnly)
    app.mount("/web", StaticFiles(directory=SHARED))
    app.mount("/static", StaticFiles(directory=folder))

    @app.get("/")
    def index() -> HTMLResponse:
        return HTMLResponse(page)

    @app.exception_handler(VizbenchError)
    def mistake(request: Request, error: VizbenchError) -> JSONResponse:
        return refusal(400, str(error))

    @app.exception_handler(RequestValidationError)
    def malformed(request: Request, error: RequestValidationError) -> JSONResponse:
        return refusal(422, first_fault(error.errors()))

    return app
