"""The errors that codegraph raises on purpose."""

import sys


class CodegraphError(Exception):
    """An expected failure, shown without a traceback. `hint` says what to try."""

    def __init__(self, message: str, *, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message}\n{self.hint}" if self.hint else self.message


class UserError(CodegraphError):
    """An error in the input, such as an unknown target, a bad revision or bad settings."""


class TokenRefused(UserError):
    """The team server does not accept this token for this reader."""


class TokenMismatch(TokenRefused):
    """The token is for another agent, tenant or project than the one that was named."""


def install_hint(extra: str) -> str:
    """Return the command that installs an extra, as a hint.

    The command names this Python, since under pipx or uv the `pip` on the PATH is another one's.
    """
    package = f'"codegraph-context[{extra}]"'
    return f"Install the `{extra}` extra: {sys.executable} -m pip install {package}"
