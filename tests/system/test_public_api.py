"""The public surface is what the manual shows, and `stored/api.txt` lists it.

Removing a line from that file breaks programs, so it needs an upgrade step in the changelog.
"""

import dataclasses
import inspect
import re
from argparse import SUPPRESS, ArgumentParser
from importlib import import_module

import codegraph
import codegraph.langchain
from codegraph.agents.tools.catalogue import TOOLS
from codegraph.cli.main import _COMMANDS
from codegraph.model.changes import FINDING_KINDS
from support.manual import PAGES, blocks, inline_code, mentioned_commands
from support.repo import PROJECT

LISTED = set((PROJECT / "tests/stored/api.txt").read_text(encoding="utf-8").splitlines())
FOR_CONTRIBUTORS = ("docs/architecture.md",)
USER_PAGES = [page for page in PAGES if page not in FOR_CONTRIBUTORS]
COMMANDS = {entry[0] for group in _COMMANDS.values() for entry in group}


def arguments(name, function):
    taken = inspect.signature(function).parameters if inspect.isroutine(function) else ()
    return (f"{name}({each})" for each in taken if each != "self")


def python_names(module):
    for name in module.__all__:
        item = getattr(module, name)
        yield name
        yield from arguments(name, item)
        members = dict.fromkeys(getattr(item, "_fields", ()))
        if dataclasses.is_dataclass(item):
            members |= {field.name: None for field in dataclasses.fields(item)}
        if inspect.isclass(item) and not issubclass(item, Exception):
            members |= inspect.getmembers(item)
        for member, value in members.items():
            if member[0] != "_":
                yield f"{name}.{member}"
                yield from arguments(f"{name}.{member}", value)


def command_line():
    for name, module, _ in (entry for group in _COMMANDS.values() for entry in group):
        parser = ArgumentParser(add_help=False)
        getattr(import_module(f"codegraph.cli.{module}"), f"{name}_command")(parser)
        yield f"codegraph {name}"
        for action in parser._actions:
            for option in action.option_strings or [""] if action.help != SUPPRESS else ():
                for choice in action.choices or [""]:
                    yield " ".join(f"codegraph {name} {option} {choice}".split())


def python_api():
    yield from python_names(codegraph)
    yield from (f"langchain.{name}" for name in python_names(codegraph.langchain))


def tools_and_findings():
    yield from (f"finding {kind}" for kind in FINDING_KINDS)
    for tool in TOOLS:
        yield f"tool {tool.name}"
        yield from (f"tool {tool.name}({each})" for each in tool.schema["properties"])


def code_in(page):
    return " ".join((*inline_code(page), *blocks(page, r"\w*")))


def words_in(code):
    return set(re.findall(r"[\w-]+", code))


def parts_of(name):
    """Return the words of a line of api.txt, without the prefix that says what kind it is."""
    return words_in(re.sub(r"^(codegraph|langchain|finding|tool)\b", "", name))


def is_written_in_a_call(name, code):
    """Return whether the code names the parameter of `function(parameter)` in such a call."""
    function, parameter = re.findall(r"\w+", name)[-2:]
    return bool(re.search(rf"\b{function}\([^)]*\b{parameter}\b", code))


def shown_in_manual():
    """Yield the names that the manual shows.

    An option is shown where it is written after its command. Any other name is shown where one
    page has all its parts in code. Python names count only on pages with a Python example.
    """
    python, others = list(python_api()), list(tools_and_findings())
    for page in USER_PAGES:
        code = code_in(page)
        words = words_in(code)
        yield from (name for name in others if parts_of(name) <= words)
        for name in python if blocks(page, "python") else ():
            if parts_of(name) <= words and ("(" not in name or is_written_in_a_call(name, code)):
                yield name
        for command, options in mentioned_commands(page, COMMANDS):
            yield f"codegraph {command}"
            yield from (f"codegraph {command} {option}" for option in options - {"--help"})


def test_every_listed_name_still_exists():
    assert LISTED - {*python_api(), *command_line(), *tools_and_findings()} == set()


def test_every_name_that_the_manual_shows_is_listed():
    # An option with choices is listed once for each choice.
    options = {name.rpartition(" ")[0] for name in LISTED if " --" in name}
    assert set(shown_in_manual()) - LISTED - options == set()


def test_only_names_from_the_manual_are_listed():
    words = words_in(" ".join(map(code_in, USER_PAGES)))
    assert {name for name in LISTED if not parts_of(name) <= words} == set()


def test_every_exported_name_can_be_imported():
    for module in (codegraph, codegraph.langchain):
        assert [name for name in module.__all__ if not hasattr(module, name)] == []
