"""A web page's own text, as Markdown."""

import warnings
from contextlib import suppress
from urllib.parse import urljoin

from bs4 import BeautifulSoup
from markdownify import MarkdownConverter

# What a reader does not see, and what surrounds the text on every page of a site.
_NOT_TEXT = """
    script, style, template, noscript, svg, iframe, img, button, select, textarea, title,
    nav, footer, body > header, body > aside, [role=navigation], [role=banner],
    [role=contentinfo], [hidden], [aria-hidden=true], [style*="display:none"],
    [style*="display: none"]
"""


def from_html(content: bytes | str, url: str) -> tuple[str | None, str]:
    """The title and the text. Bytes are read in the encoding that they name or seem to have."""
    with warnings.catch_warnings(action="ignore"):  # Of XHTML, and of a page that is only a URL.
        # Python's own parser does not know which end tags HTML lets a page leave out.
        page = BeautifulSoup(content, "lxml")
    title = page.title.get_text().strip() if page.title else None
    for element in page.select(_NOT_TEXT):
        element.extract()
    articles = page.select("article")
    body = page.select_one("main, [role=main]") or (articles[0] if len(articles) == 1 else page)
    for link in body.select("a[href]"):
        if not (target := str(link["href"])).startswith("#"):
            with suppress(ValueError):
                link["href"] = urljoin(url, target)
        elif any(map(str.isalnum, link.get_text())):
            link.unwrap()
        else:
            link.extract()  # The sign beside a heading.
    converter = MarkdownConverter(heading_style="atx", escape_underscores=False)
    try:
        return title, converter.convert_soup(body).strip()
    except RecursionError:
        return title, body.get_text()
