"""Takes secrets and terminal escapes out of text before it is stored."""

import re
from functools import cache

from codegraph.text import printable

REDACTED = "[redacted]"


@cache
def _patterns() -> re.Pattern[str]:
    # Each alternative's one group is what stays.
    return re.compile(
        r"""()-----BEGIN[A-Z ]*PRIVATE\ KEY[A-Z ]*-----.*?(?:-----END[A-Z ]*-----|\Z)
          | ()(?<![A-Za-z0-9])(?:
                (?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|pypi-|cgt_|[sr]k_(?:live|test)_|sk-
                  |(?:npm_|hf_)(?=[\w-]{0,40}[A-Za-z0-9]{16}))  # Many names in code have these.
                    (?=[\w-]*[0-9A-Z])[\w-]{16,}
              | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{30,} | SG\.[\w-]{16,}\.[\w-]{16,}
              | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,} )
          | (://[^\s:/@]{0,100}:)[^\s/@]{1,200}(?=@)
          | (hooks\.slack\.com/services/)[\w/]+
          | (\b(?:Bearer|Basic)\ )(?=[\w.~+/-]*\d)[\w.~+/-]{16,}=*
          | ((?i:passw(?:or)?d|secret|token|(?:api|access|secret|private)[_-]?key)
                ["']?\s{0,3}[=:]\s{0,3})
                (?: "[^"\s]{6,}" | '[^'\s]{6,}' | (?=[^\s"'`,;]{0,100}\d)(?!\d+\b)[^\s"'`,;]{7,} )
        """,
        re.VERBOSE | re.DOTALL,
    )


def clean(text: str) -> str:
    # Escapes first: one in the middle of a token would hide it.
    plain = without_escapes(text)
    return _patterns().sub(lambda found: found[found.lastindex or 0] + REDACTED, plain)


def without_escapes(text: str) -> str:
    return printable(text).encode("utf-8", "replace").decode()
