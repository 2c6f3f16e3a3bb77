"""Joins the content and the assets into one HTML file."""

import json
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template

from codegraph.base.record import as_json
from codegraph.view.content import Impact, Overview

SIGNATURE = b"<!doctype html>\n<!-- codegraph view -->"
"""How every page begins."""

# They share one scope, and each uses only those before it.
_SCRIPTS = (
    "dom",
    "folding",
    "layout",
    "arrows",
    "viewport",
    "diagram",
    "address",
    "commands",
    "panel",
    "edits",
    "search",
    "impact",
    "overview",
    "main",
)


def render_page(content: Impact | Overview) -> str:
    """Render the page, with a content security policy that allows only its own assets."""
    style = _asset("page.css")
    library = f"/*\n{_asset('vendor/dagre.LICENSE')}*/\n{_asset('vendor/dagre.min.js')}"
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    policy = (
        "default-src 'none'",
        f"script-src {_hash(library)} {_hash(script)}",
        f"style-src {_hash(style)}",
        "base-uri 'none'",
        "form-action 'none'",
        "require-trusted-types-for 'script'",
    )
    return Template(_asset("page.html")).substitute(
        policy="; ".join(policy),
        style=style,
        library=library,
        script=script,
        content=_inert_json(content),
    )


def _asset(name: str) -> str:
    return files("codegraph.view").joinpath(f"assets/{name}").read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def _inert_json(content: Impact | Overview) -> str:
    """Encode as ASCII JSON without `<`, which is the only way out of a script element."""
    return json.dumps(as_json(content), separators=(",", ":")).replace("<", "\\u003c")
