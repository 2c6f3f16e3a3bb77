"""A web page's own text, as Markdown."""

import warnings
from contextlib import suppress
from urllib.parse import urljoin

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

from codegraph.errors import UserError

_MOST_TAGS = 100_000
# What a reader does not see, and what surrounds the text on every page of a site.
_NOT_TEXT = """
    script, style, template, noscript, svg, iframe, img, button, select, textarea, title,
    nav, footer, body > header, body > aside, [role=navigation], [role=banner],
    [role=contentinfo], [hidden], [aria-hidden=true], [style*="display:none"],
    [style*="display: none"]
"""


def from_html(content: bytes | str, url: str) -> tuple[str | None, str]:
    """The title and the text. Bytes are read in the encoding that they name or seem to have."""
    if (content.count("<") if isinstance(content, str) else content.count(b"<")) > _MOST_TAGS:
        raise UserError(f"{url} has more than {_MOST_TAGS:,} tags.")
    with warnings.catch_warnings(action="ignore"):  # Of XHTML, and of a page that is only a URL.
        # Python's own parser does not know which end tags HTML lets a page leave out.
        page = BeautifulSoup(content, "lxml")
    title = page.title.get_text().strip() if page.title else None
    for element in page.select(_NOT_TEXT):
        _blank(element)
    for numbered in page.find_all("ol"):
        numbered.name = "ul"  # To number an item, the converter counts all those before it.
    articles = page.select("article")
    body = page.select_one("main, [role=main]") or (articles[0] if len(articles) == 1 else page)
    for link in body.select("a[href]"):
        if not (target := str(link["href"])).startswith("#"):
            with suppress(ValueError):
                link["href"] = urljoin(url, target)
        elif any(map(str.isalnum, link.get_text())):
            link.name = "span"
        else:
            _blank(link)  # The sign beside a heading.
    converter = MarkdownConverter(heading_style="atx", escape_underscores=False)
    try:
        return title, converter.convert_soup(body).strip()
    except RecursionError:
        return title, body.get_text()


def _blank(element: Tag) -> None:
    """To take it out would mean a search among its siblings."""
    element.clear()
    element.name, element.attrs = "span", {}
