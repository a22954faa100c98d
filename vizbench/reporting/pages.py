"""What self-contained HTML pages share."""

import base64

import jinja2


def data_url(content: bytes | str, media_type: str = "image/png") -> str:
    data = content.encode() if isinstance(content, str) else content
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def render_page(package: str, template: str, **values: object) -> str:
    """Render from the package's templates/ folder, or from this one's. All text is escaped."""
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(p) for p in (package, __package__)]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["data_url"] = data_url
    return environment.get_template(template).render(**values)
