"""A test that starts a process may run any of the repository's code in it."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from posixpath import basename
from typing import Any

from codegraph.graph.schema import Link, split_id
from codegraph.languages import family_of
from codegraph.selection.suite import Place, Suite
from codegraph.selection.ways.way import Way

# For each family, words of which a file must have one, and the calls that start a process.
_STARTERS = {
    "python": (
        "subprocess os.system os.popen os.exec os.spawn pexpect pytester testdir script_runner",
        r"\b(?:subprocess\.(?:run|call|get\w*output)|Popen|check_(?:call|output)"
        r"|create_subprocess_\w+|os\.(?:system|popen|exec\w+|spawn\w+)|pexpect\.\w+"
        r"|(?:pytester|testdir|script_runner)\.(?:run\w*|inline_run)|(?<![.\w])(?<!def )run)\(",
    ),
    "typescript": (
        "child_process execa cross-spawn tinyexec shelljs zx' zx\" Bun.spawn Deno.Command",
        r"(?:(?<![.\w])|(?<=cp\.)|(?<=rocess\.)|(?<=Bun\.)|(?<=shell\.)|(?<=Deno\.))"
        r"(?:(?:exec|spawn|fork)\w*|x|Command)\(|promisify\(|\$`",
    ),
    "go": (
        "os/exec testscript icmd",
        r"\b(?:exec\.Command(?:Context)?|testscript\.Run|icmd\.\w*Command)\((?:ctx, )?",
    ),
    "rust": (
        "Command cargo_bin trycmd trybuild",
        r"\b(?:Command::new|cargo_bin\w*!?|try(?:cmd|build)::TestCases::new)\(",
    ),
    "java": ("ProcessBuilder getRuntime", r"\bProcessBuilder\(|getRuntime\(\)\.exec\("),
    "csharp": ("Process Cli.Wrap", r"\b(?:Process\.Start|new ProcessStartInfo|Cli\.Wrap)\b\(?"),
    "ruby": (
        "Open3 system popen spawn %x ` run_command",
        r"\b(?:Open3\.\w+|IO\.popen|P\w+\.spawn|(?<![.:])system|run_command\w*)[( ]"
        r"|%x[({]|[=(] ?(?=`)",
    ),
    "php": (
        "exec proc_open passthru Process",
        r"(?<![>:\w])(?:exec|shell_exec|proc_open|passthru|new Process|Process::\w+)\(",
    ),
    "cpp": ("system popen exec", r"(?<![.>\w])(?:system|popen|exec[lv]p?e?)\("),
}
# Programs that do not run the repository's code.
_OTHER_PROGRAM = (
    r"""[^(]{0,40}\(\s*(?:ctx, )?[\[(]?\s*f?["'`]"""
    r"(?:git|ls|cat|echo|chmod|cp|mv|rm|mkdir|sleep|true|false|which|openssl|tar|diff|uname|kill)"
    r"""["'` ]"""
)
_OWN_INTERPRETER = (
    r"""sys\.executable|execPath|os\.Args\[0\]|current_exe|\bfork\(|["'](?:python3?|node)\b"""
)
_REASON = "they start a process, which may run the changed code"


class Processes(Way):
    KIND = "process"

    def __init__(self, suite: Suite) -> None:
        super().__init__(suite)
        self._has_reached_program = False

    def guess_for_any(self, changed: Sequence[str]) -> Iterable[Link]:
        return self.to_places(self._starters(self.suite.test_code), changed[0], _REASON)

    def find_signs(self, node: str, links: Sequence[Link]) -> Iterator[str]:
        path, name = split_id(node)
        if name == "main" or (not name and (basename(path) == "__main__.py" or not links)):
            yield "script"
        if any(each.passive and each.kind == "call" for each in links):
            yield "called under a main guard"

    def guess(self, node: str, signs: Collection[str]) -> Iterable[Link]:
        """Lead from a program's entry to the product's code that starts its own interpreter."""
        path = split_id(node)[0]
        family = family_of(path)
        if self._has_reached_program or not family or self.suite.is_test_code(path):
            return ()
        self._has_reached_program = True
        product = (p for p in self.files.parsed if family_of(p) == family)
        starters = self._starters(p for p in product if not self.suite.is_test_code(p))
        own = (each for each in starters if re.search(_OWN_INTERPRETER, each.text))
        return self.to_places(own, node, _REASON)

    def scan(self, path: str) -> list[tuple[Any, ...]]:
        """Return the places where a file starts a process."""
        signs, call = _STARTERS.get(family_of(path) or "", ("", ""))
        has_sign = any(word in self.suite.text(path) for word in signs.split())
        places = self.suite.search(call, [path] if has_sign else [])
        return [tuple(each) for each in places if not re.match(_OTHER_PROGRAM, each.text)]

    def _starters(self, paths: Iterable[str]) -> Iterator[Place]:
        return (Place(*each) for path in paths for each in self.scanned(path) or ())
