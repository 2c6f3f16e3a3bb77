"""Classifies a commit by its own words: housekeeping, a fix, a correction or another decision."""

import re
from collections.abc import Sequence

from codegraph.traces.mining.evidence import ChangelogLine
from codegraph.traces.mining.messages import EMOJI, Message
from codegraph.traces.mining.quieting import mends_a_failure, without_checker_fixes


def _word_pattern(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-])(?:{alternatives})(?![\w-])", re.IGNORECASE | re.VERBOSE)


_CHORE_TYPES = frozenset(
    ("build", "ci", "deps", "doc", "docs", "release", "style", "test", "tests")
)
_CHORE_SCOPES = (_CHORE_TYPES - {"build"}) | {"jsdoc", "lint"}
_FIX_TYPES = frozenset(("bugfix", "fix", "hotfix", "security"))
_TOOLING = _word_pattern(
    r"""typos?|^(?:\w+\ )?(?:the\ |code\ )?formatter(?:\ (?:fix|change|issue|run)\w*)?$
    |(?:run|ran|appl[iy]|with|by|satisfy)\w*\ (?:the\ )?(?:\w+\ )?formatter
    |reformat\w*|^format(?:ting)?$|format(?:ted)?\ (?:code|with|using|files?)
    |(?:fix|apply|run|code)\ format(?:ting)?$|(?:code|coding|fix)\ style|style\ (?:fix\w*|issues?)
    |lint(?:er|ing|s)?|flake8?|pyflakes|pep-?\ ?8|isort|pyupgrade|prettier|eslint|ruff|pre-commit
    |(?:apply|run|use)\ black|(?:trailing|fix|remove)\ whitespace$
    |(?:remov|delet|drop)\w*\ unused|f-strings"""
)
# A product can be about these too, so they count only if no failure is mentioned.
_DOCUMENTATION = _word_pattern(
    r"spelling|grammar|wording|docs?|docstrings?|documentation|jsdoc|readme|changelog|comments?$"
)
_FAILURE = _word_pattern(r"crash\w*|bugs?|exceptions?|\w+Error|leak\w*|hangs?|fail\w*|empty|race")
_AND_A_FIX = re.compile(r"(?i)\band (fix\w* (?:\S+ ){2,}\S+)")
_LABEL = re.compile(rf"^(?:(?:\[[^\]]*\]|[A-Z]+-\d+:?|[\w./-]+:|{EMOJI}) +)+")
_TYPING = _word_pattern(
    r"""typing|mypy|pyright|type[-\ ]?(?:hint|check|annotation|cast|definition|inference|ignore)\w*
    |annotated\ type|(?:return|static|generic|correct|incorrect|missing|fix|the)\ types?$
    |return\ type|^(?:\w+\ )?(?:types|annotations)$|type\ (?:errors?|signatures?)"""
)
_RELEASE = re.compile(
    r"""(?ix) (?:release|prepar|start|updat|set)\w*\ (?:\w+\ ){0,2}(?:version|release|v?\d+\.\d+)
                  (?:\ to)?[\ \d.v]*(?:-?\w*\d)?$
      | (?:version\ |release\ )?v?\d+\.\d+\S*$ | bump(?:ed|s)?\b | version\ bump
      | drop\w*\ (?:support\ for\ |end.of.life\ |eol\ )?(?:python|node)
      | merge\ (?:branch|remote|pull) | wip\b | initial\ (?:commit|import)"""
)
_TIDYING = _word_pattern(
    r"""^(?:refactor|renam|mov|clean|tidy|simplif|reorder|reorgani|sort|extract|inlin|split)\w*
    |^(?:minor|misc|some|various)\w*|clean-?ups?|refactor\w*
    |review\ (?:comments?|feedback)|^(?:fixup|squash|amend)!
    |^(?:update|fix|change|improve)\w*\ \S+\.\w+$"""
)
_FEATURE = _word_pattern(
    r"""^(?:add(?!\w*\ (?:back|missing|(?:an?\ )?(?:\w+\ )?(?:guard|check|fallback|workaround)))
         |implement|introduc|support|deprecat|new|expos|creat|drop
         |remov)\w*"""
)
_FIX_SUBJECT = _word_pattern(
    r"""(?:bug|hot)?fix(?:e[sd]|ing)?|bugs?|crash\w*|regression|correct(?:ly|ed|s)?|incorrect\w*
    |wrong\w*|broken|properly|work-?\ ?around|leak\w*|race|deadlock|infinite\ \w+|overflow
    |to\ (?:avoid|prevent)|🐛|🚑|:ambulance:|add\w*\ (?:an?\ )?(?:guard|null\ check|None\ check)
    |vulnerab\w+|CVE-[\d-]+|XSS|add(?:ed)?\ (?:back|missing)
    |^(?:avoid|prevent|handle|guard|ensure|restore|repair|stop|don't|do\ not|never|make\ sure)\w*"""
)
_MENTIONS_BUG = _word_pattern(
    r"""fix(?:e[sd])?|bugs?|crash\w*|regress\w+|incorrect\w*|wrong\w*|broke\w*|inadvertent\w*
    |accidental\w*|mistaken\w*|erroneous\w*|work-?\ ?around|leak\w*|race|deadlock|hangs?
    |vulnerab\w+|correctly|is\ correct|fail(?:s|ed|ing)|restor(?:es|ing)|caused
    |(?:would|could|no\ longer)\ (?:fail|raise|throw|break|cause)s?"""
)
_HINTS_AT_FIX = _word_pattern(r"fix(?:e[sd])?|handl(?:e[sd]?|ing)|(?:avoid|prevent|disallow)\w*")
_STOPGAP = _word_pattern(
    r"""temporar(?:il)?y\ (?:disabl|skip|turn|remov|hid|comment)\w*
    |until\ (?:\S+\ ){1,6}(?:is|are|gets?)\ (?:fixed|resolved)"""
)
_WAITS = _word_pattern(r"(?:a?wait|block|defer|delay|retr[iy]|poll|queu|hold|sleep)\w*")
_FIXUP_PREFIX = re.compile(r"(?:(?:fixup|squash|amend)! +)+")
_ANSWERS_REVIEW = re.compile(
    r"""(?ix) ^(?:address|appl[iy]|incorporat|respond|resolv|fix)\w*\ (?:\S+\ ){0,3}?
          (?: (?:review(?:er)?(?:'?s)?|pr|mr|cr)\ (?:comment|feedback|suggestion|remark|nit)s?\b
            | (?:from|in|after)\ (?:the\ )?(?:code\ )?review\b )
      | ^address\w*\ (?:\S+\ )?(?:reviews?|feedback|comments|nits|suggestions)
            (?:$|[.:,;]|\ (?:[-(]|from|on))
      | ^(?:code\ review|review|pr|cr)\ (?:comments|feedback|fixes|changes|suggestions)\b
      | ^apply\ suggestions?\ from\ @
      | \b(?:per|based\ on|after|following)\ (?:the\ )?(?:code\ |pr\ )?review
            (?:\ (?:comments|feedback))?\W{0,3}$"""
)
_EDGE_CASE = re.compile(
    r"""(?ix) \b(?: (?:when|if)\ (?P<condition>(?!not\b).{8,60}?)
        | (?:handles?|handling\ of)\ (?P<handled>(?!errors?\b).{2,50}?)
        | (?:on|in|for|with|under)\ (?P<setting>(?:an?\ |the\ )?(?:
              empty|missing|null\w*|none|undefined|falsy|negative|zero|invalid|malformed|duplicate
              |nested|trailing|leading|unicode|non-\w+|multiple|large|long|windows|macos|linux
              |safari|ios|android|firefox|chrome|deno|bun|(?:python|node)\ ?\d)\b.{0,40}?)
        )(?:[,;]|[.:](?:\s|$)|\ \(|\ (?:correctly|properly|in|and)\b|$)"""
)


def is_housekeeping(message: Message) -> bool:
    """Return whether it is formatting, documentation or a release, which is never a decision."""
    if message.type == "revert" or message.constraints:
        return False
    if message.type in _CHORE_TYPES or message.scope in _CHORE_SCOPES:
        return True
    # "Fix a crash when the docs are missing" is about more than docs.
    topic = re.split(r"\b(?:when|if|so that|because|and)\b", message.subject)[0].strip()
    is_documentation = _DOCUMENTATION.search(topic) and not _FAILURE.search(message.subject)
    if is_documentation and (second := _AND_A_FIX.search(message.subject)):
        return is_housekeeping(message._replace(subject=second[1]))
    return bool(_RELEASE.match(topic) or _TOOLING.search(topic) or is_documentation)


def is_about_building(message: Message) -> bool:
    """Return whether it is housekeeping for code, but may be a decision for configuration."""
    is_typed = bool({message.type, message.scope} & {"build", "ci"}) and message.scope != "deps"
    return is_typed and not is_housekeeping(message._replace(type="", scope=""))


def is_update(message: Message) -> bool:
    """Return whether the subject announces something newer, as those of dependency bots do."""
    return bool(re.match(r"(?i)\W*(?:up(?:date|grade)|bump)", _LABEL.sub("", message.subject)))


def is_correction(message: Message) -> bool:
    """Return whether the subject says that it amends a commit or answers a review."""
    return bool(_FIXUP_PREFIX.match(message.subject) or _ANSWERS_REVIEW.search(message.subject))


def intent_subject(message: Message) -> str:
    """Return the subject to use as the intent. `fixup!` only repeats another commit's subject."""
    prefix = _FIXUP_PREFIX.match(message.subject)
    return f'Correct "{message.subject[prefix.end() :]}"' if prefix else message.subject


def is_about_types(message: Message) -> bool:
    named = {message.type, *re.split(r"[/, ]+", message.scope)} & {"type", "types", "typing"}
    return bool(named or (_TYPING.search(message.subject) and not mends_a_failure(message)))


def has_informative_subject(message: Message) -> bool:
    """Return whether the subject alone is worth reading beside the code."""
    is_cleanup = message.type in ("chore", "refactor") or _TIDYING.search(message.subject)
    return len(message.subject.split()) >= 3 and not is_cleanup and not is_about_types(message)


def is_fix(
    message: Message,
    changelog: Sequence[ChangelogLine],
    patch_notes: Sequence[str],
    *,
    only_adds_guard: bool = False,
) -> bool:
    """Return whether the commit fixes a bug. `patch_notes` are its new comments and test names.

    If it `only_adds_guard`, a hint in its message is enough.
    """
    if message.type == "revert" or is_housekeeping(message) or is_about_types(message):
        return False
    # A stopgap or a deprecation warning is meant to be removed later, so it is not a fix to guard.
    # In "wait until the promise is resolved", it is the program that waits.
    is_stopgap = _STOPGAP.search(message.subject) and not _WAITS.search(message.subject)
    if is_stopgap or any(
        "deprecation warning" in text.lower() for text in (message.subject, *message.paragraphs)
    ):
        return False
    if message.type:
        return message.type in _FIX_TYPES
    unlabelled = _LABEL.sub("", message.subject)
    if _FIX_SUBJECT.search(message.subject) or _FIX_SUBJECT.search(unlabelled):
        return True
    if only_adds_guard and (message.closes_issue or _HINTS_AT_FIX.search(unlabelled)):
        return True
    if _FEATURE.search(unlabelled) or _TIDYING.search(unlabelled):
        return any(line.text.lower().startswith("fix") for line in changelog)
    if message.closes_issue or "fixes" in message.trailers:
        return True
    body = map(without_checker_fixes, message.paragraphs[:3])
    texts = (*body, *(line.text for line in changelog), *patch_notes)
    return any(line.is_among_fixes for line in changelog) or any(map(_MENTIONS_BUG.search, texts))


def edge_case(subject: str) -> str | None:
    """Return the case that a fix is for, if its subject names one."""
    found = _EDGE_CASE.search(subject)
    return found[found.lastgroup or 0].strip() if found else None
