"""Running a viewer on the loopback interface."""

import socket
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import uvicorn
from fastapi import FastAPI

from vizbench.core.errors import VizbenchError
from vizbench.execution.progress import note

LOOPBACK = "127.0.0.1"


def serve(app: FastAPI, port: int = 0, open_browser: bool = False) -> None:
    """Serve `app` until Ctrl+C. Port 0 picks a free one."""
    with suppress(KeyboardInterrupt), running(app, port) as address:
        note(f"The viewer is at {address} (Ctrl+C stops it)")
        if open_browser:
            webbrowser.open(address)
        while not threading.Event().wait(1):  # Windows cannot interrupt an endless wait
            pass


@contextmanager
def running(app: FastAPI, port: int = 0) -> Iterator[str]:
    """Serve `app` from a thread for the duration, and yield its address. Works in notebooks."""
    config = uvicorn.Config(
        app, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=1
    )
    server = uvicorn.Server(config)
    with _listener(port) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://{LOOPBACK}:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def _listener(port: int) -> socket.socket:
    try:
        listener = socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError):
        raise VizbenchError(
            f"Port {port} is in use or not allowed. Give another with --port, or 0 for any."
        ) from None
    # Connections inherit this. Without it each small answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
