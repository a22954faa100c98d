"""What dataset and model cards share."""

import re
from typing import Any

import jinja2
import yaml

from vizbench.core.errors import VizbenchError
from vizbench.core.metrics import title

OFFICIAL_DATA_LICENCE, ZOO_LICENCE = "cc0-1.0", "mit"


def markdown_text(value: object) -> str:
    """Users' text, kept from being read as Markdown or HTML."""
    return re.sub(r"([\\`*\[\]<>|&])", r"\\\1", " ".join(str(value).split()))


def render_card(template: str, front_matter: dict[str, Any], **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("vizbench.store"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"text": markdown_text, "metric": title}
    header = yaml.safe_dump(front_matter, sort_keys=False, allow_unicode=True, width=1000)
    return f"---\n{header}---\n\n{environment.get_template(template).render(**values)}"


def with_licence(card: bytes, licence: str) -> bytes:
    """The card with this licence in its front matter, in place of any other."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9.+-]*", licence.lower()):
        raise VizbenchError(f"{licence!r} is not one of the hub's licence ids, such as cc-by-4.0.")
    header, end, body = card.partition(b"\n---")
    lines = [line for line in header.split(b"\n") if not line.startswith(b"license:")]
    return b"\n".join([lines[0], f"license: {licence.lower()}".encode(), *lines[1:]]) + end + body
