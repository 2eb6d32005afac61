"""Self-contained HTML pages, from the templates."""

import base64
from pathlib import Path
from typing import Any

import jinja2


def page(template: str, images: dict[str, bytes], **values: Any) -> str:
    """Fill in an HTML template.

    Text is escaped, and the template gets `images` as addresses that hold the pictures.
    """
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("pmbgnp.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    addresses = {
        name: f"data:image/{Path(name).suffix[1:]};base64,{base64.b64encode(content).decode()}"
        for name, content in images.items()
    }
    return templates.get_template(template).render(images=addresses, **values)
