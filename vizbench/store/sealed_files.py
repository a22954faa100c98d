"""Pages and pictures that stand alone, under the rule of `folders`.

With no list beside it, such a file carries the digest of its own content at its end.
"""

from hashlib import sha256
from pathlib import Path

from vizbench.files.writing import write_bytes
from vizbench.store import png
from vizbench.store.folders import not_replaced, set_aside

SEAL = b"vizbench-sha256"
GENERATOR = b'<meta name="generator" content="vizbench">'
PNG_END = png.chunk(b"IEND", b"")


def check_replaceable(path: Path, kind: str, overwrite: bool) -> bool:
    """Refuse a file that is edited or not vizbench's. Gives whether a copy of it must be kept."""
    if not path.exists():
        return False
    content = path.read_bytes()
    body = content[: -len(_ending(b"", path))]
    if content == body + _ending(body, path):
        return False
    if SEAL in content and not overwrite:
        raise not_replaced(path, "was edited")
    if GENERATOR not in content and not overwrite:  # the first release's pages have only that
        raise not_replaced(path, f"is not a vizbench {kind}")
    return True


def write_sealed(path: Path, kind: str, content: bytes, overwrite: bool) -> None:
    """`content` is an HTML page or a PNG picture."""
    if check_replaceable(path, kind, overwrite):
        set_aside(path.parent, [path.name])
    body = content.removesuffix(PNG_END)
    write_bytes(path, body + _ending(body, path))


def _ending(body: bytes, path: Path) -> bytes:
    digest = sha256(body).hexdigest().encode()
    if path.suffix.lower() == ".png":
        return png.chunk(b"tEXt", SEAL + b"\0" + digest) + PNG_END
    return b"\n<!-- %s %s -->\n" % (SEAL, digest)
