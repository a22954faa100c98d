"""The set viewer's web application."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import JSONResponse

from vizbench.sets.model import SetModel
from vizbench.sets.viewer.scene import Request, Scene, Selection
from vizbench.web.app import create_app


def viewer_app(model: SetModel, title: str = "Set maps") -> FastAPI:
    scene = Scene(model)
    app = create_app(title, Path(__file__).parent / "static")

    # Answering with a response skips FastAPI's slow walk over every number.
    @app.get("/api/maps")
    def maps() -> JSONResponse:
        return JSONResponse(scene.overview())

    @app.post("/api/view")
    def view(selection: Selection) -> JSONResponse:
        return JSONResponse(scene.view(selection))

    @app.post("/api/suggest")
    def suggest(request: Request) -> JSONResponse:
        return JSONResponse(scene.suggestion(request))

    return app
