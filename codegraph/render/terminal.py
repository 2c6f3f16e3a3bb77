"""Styled lines of text for a terminal.

All text output passes through `Page`, which removes control characters, so that text from the
repository cannot control the terminal.
"""

from collections.abc import Iterable
from typing import NamedTuple

from codegraph.base.text import printable
from codegraph.context.commands import with_agent

_ANSI_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
_MAX_COLUMN_WIDTH = 56
NO_LIMIT = "--limit 0 shows all"


class Styled(NamedTuple):
    """A piece of text with the names of its colours and styles."""

    text: str
    styles: tuple[str, ...] = ()


Piece = str | Styled


def bold(text: str) -> Styled:
    return Styled(text, ("bold",))


def dim(text: str) -> Styled:
    return Styled(text, ("dim",))


def identifier(text: str) -> Styled:
    """Style a value that another command accepts: an id, or a commit's hash."""
    return Styled(text, ("yellow",))


def location(path: str | None, line: int | None = None) -> Styled:
    """Style a path, with its line number if there is one."""
    return Styled(f"{path}:{line}" if line else path or "", ("cyan",))


def _width(pieces: list[Piece]) -> int:
    return sum(len(piece if isinstance(piece, str) else piece.text) for piece in pieces)


class Page:
    """A buffer of output lines. `str(page)` is the text to print.

    If `agent` is set, the commands that the page suggests get `--agent` with that name.
    """

    def __init__(self, *, colour: bool = False, width: int = 100) -> None:
        self.width = width
        self.agent: str | None = None
        self.lines: list[str] = []
        self._colour = colour

    def line(self, *pieces: Piece) -> None:
        """Add one line made of the pieces."""
        if self.agent and len(pieces) == 1:  # Stored text always has a label or indent before it.
            only = Styled(pieces[0]) if isinstance(pieces[0], str) else pieces[0]
            pieces = (only._replace(text=with_agent(only.text, self.agent)),)
        self.lines.append("".join(map(self._format, pieces)).rstrip())

    def write(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.line(line)

    def gap(self) -> None:
        """Add a blank line, unless the page is empty or already ends with one."""
        if self.lines and self.lines[-1]:
            self.lines.append("")

    def more(self, left_out: int | None, hint: str = "", indent: str = "") -> None:
        """End a truncated list with the number left out, if known. `hint` says how to see them."""
        if left_out is None or left_out > 0:
            count, suffix = f"{left_out:,} " if left_out else "", f": {hint}" if hint else ""
            self.line(dim(f"{indent}… and {count}more{suffix}"))

    def columns(self, rows: list[tuple[list[Piece], list[Piece]]]) -> None:
        """Add rows of two aligned columns. A very wide left cell shifts only its own row."""
        widest = max((w for left, _ in rows if (w := _width(left)) <= _MAX_COLUMN_WIDTH), default=0)
        for left, right in rows:
            self.line(*left, " " * (max(0, widest - _width(left)) + 2), *right)

    def paragraph(self, text: str, indent: str = "", lead: Piece = "") -> None:
        """Add text wrapped to the page's width, with `lead` before its first line."""
        from textwrap import wrap

        hanging = " " * _width([lead])
        room = max(30, min(self.width, 110) - len(indent) - len(hanging))
        for number, part in enumerate(wrap(printable(text), room, break_on_hyphens=False)):
            self.line(indent, hanging if number else lead, part)

    def _format(self, piece: Piece) -> str:
        text, styles = (piece, ()) if isinstance(piece, str) else piece
        text = printable(text).replace("\n", "\\n").replace("\t", " ")
        if not (self._colour and styles and text):
            return text
        return f"\x1b[{';'.join(str(_ANSI_CODES[style]) for style in styles)}m{text}\x1b[0m"

    def __str__(self) -> str:
        return "\n".join(self.lines).rstrip("\n") + "\n" if self.lines else ""
