"""What the commands print, and how they end."""

import io
import json
import os
import subprocess
import sys

import networkx
import pytest

import codegraph
from codegraph.cli.main import _COMMANDS, main
from support.repo import Repo
from support.shop import RATE, TOTAL


def test_the_text_of_a_check(shop):
    shop.break_rate()
    assert shop.text("check").splitlines() == [
        "codegraph: 1 error",
        "",
        "error[broken-call]: the call to `rate` lacks the required argument `year`",
        "  shop/cart.py:4  return sum(prices) * (1 + rate(country))",
        "",
        "The change reaches 3 symbols in 3 files",
        "rate       shop/tax.py:1  signature",
        "└─ total   shop/cart.py:4",
        "   └─ pay  shop/checkout.py:4",
        "Tests to run",
        "  tests/test_checkout.py",
    ]


def test_many_findings_fit_one_screen_unless_all_are_asked_for(shop):
    user = "from shop import tax\ndef use():\n" + "    tax.rate('FR')\n" * 60
    shop.commit("Add a user", {"shop/user.py": user})
    shop.break_rate()
    assert len(shop.text("check").splitlines()) <= 30
    assert "codegraph check --all" in shop.text("check")
    assert "shop/user.py:62" in shop.text("check", "--all")


def test_exit_statuses(shop, tmp_path):
    shop.break_rate()
    assert shop.run("check", "--strict").returncode == 0
    assert shop.run("check", "--fail-on", "warning").returncode == 1
    shop.write({"shop/cart.py": "def total("})
    assert shop.run("check", "--strict").returncode == 3
    assert "git" in Repo(tmp_path).refusal("status")
    assert "codegraph check" in shop.refusal("chek")
    assert "--depth" in shop.refusal("impact", "--depth", "0")
    assert "not both" in shop.refusal("impact", RATE, "--staged")


def test_json_mirrors_the_api_and_never_varies(shop):
    def printed(seed):
        return shop.text(
            "impact", "shop/tax.py", "--format=json", env=os.environ | {"PYTHONHASHSEED": seed}
        )

    assert printed("1") == printed("2")
    report = json.loads(printed("3"))
    assert report == codegraph.as_json(shop.workspace.impact(["shop/tax.py"]))
    assert report["impacted"][0]["chain"][0]["from"] == RATE


def test_paths_are_tried_from_the_folder_given(shop, tmp_path):
    assert (
        Repo(tmp_path).text("-C", shop.root / "shop", "tests", "tax.py")
        == "tests/test_checkout.py\n"
    )


@pytest.mark.parametrize("name", [entry[0] for group in _COMMANDS.values() for entry in group])
def test_each_command_has_help_with_an_example(name, capsys):
    assert main([name, "--help"]) == 0
    assert f"  codegraph {name}" in capsys.readouterr().out.partition("Example")[2]


def test_help_fits_one_screen_and_names_every_command(capsys):
    commands = [entry for group in _COMMANDS.values() for entry in group]
    assert main(["--help"]) == 0
    short = capsys.readouterr().out
    assert len(short.splitlines()) <= 30
    assert {name for name, _, _ in commands} <= set(short.replace(",", " ").split())
    assert main(["help"]) == 0
    full = capsys.readouterr().out
    assert [name for name, _, summary in commands if summary not in full] == []
    assert main(["help", "why"]) == 0
    assert capsys.readouterr().out.startswith("usage: codegraph why")


def test_version(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"codegraph {codegraph.__version__}\n"


def test_reports_for_ci(shop):
    shop.commit("Add a script", {"a,b|%.py": "from shop.tax import rate\nrate(1)\n"})
    shop.break_rate()
    result = json.loads(shop.text("check", "--format=sarif"))["runs"][0]["results"][0]
    uris = [
        result[k][0]["physicalLocation"]["artifactLocation"]["uri"]
        for k in ("locations", "relatedLocations")
    ]
    assert uris == ["shop/tax.py", "a%2Cb%7C%25.py"]
    assert shop.text("check", "--format=github").startswith("::error file=a%2Cb|%25.py,line=2,")
    assert "| error | broken-call | `a,b\\|%.py:2` |" in shop.text("check", "--format=markdown")


def test_exports_keep_odd_names_as_text(shop):
    shop.write({'a"<b>.py': "import shop\n"})
    graph = networkx.read_graphml(
        io.StringIO(shop.text("export", "--format=graphml", "--level=all"))
    )
    assert graph.has_edge(TOTAL, RATE)
    assert graph.nodes['a"<b>.py']["label"] == "CodeFile"
    assert '"a\\"<b>.py" -> "shop/__init__.py"' in shop.text("export", "--format=dot")
    assert '["a#34;#60;b#62;.py"]' in shop.text("export", "--format=mermaid")


def test_source_cannot_steer_the_terminal(shop):
    shop.edit("shop/cart.py", "rate(country))", "rate())  # \x1b[2J\x1b]0;title\x07end")
    assert "# end" in shop.text("check")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("setting", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(shop, setting, coloured):
    shop.break_rate()
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "codegraph", "check"]
    subprocess.run(
        command, cwd=shop.root, stdout=terminal, env=os.environ | {"TERM": "xterm"} | setting
    )
    shown = os.read(screen, 10_000)
    os.close(screen)
    os.close(terminal)
    assert b"shop/cart.py:4" in shown
    assert (b"\x1b[" in shown) == coloured


def test_a_locale_that_is_not_utf8_changes_nothing(shop):
    shop.write({"shop/café.py": "from shop.tax import rate\ndef 価格(): return rate(1)\n"})
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "shop/café.py:2" in shop.text("deps", "価格", env=plain) == shop.text("deps", "価格")


def test_a_closed_pipe_is_no_error(shop):
    command = [sys.executable, "-m", "codegraph", "export"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=shop.root, **pipes) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_the_hook_imports_nothing_heavy(shop):
    shop.break_rate()
    shop.git("add", "-A")
    command = [sys.executable, "-X", "importtime", "-m", "codegraph", "hook", "git", "pre-commit"]
    done = shop.call(*command)
    loaded = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "shop/cart.py:4" in done.stdout
    outside = {
        name for name in loaded - sys.stdlib_module_names if name.isidentifier() and name[0] != "_"
    }
    startup = {"sitecustomize", "usercustomize", "org", "compression"}  # Tried, and may be missing.
    assert outside - startup == {"codegraph", "tree_sitter"}
    assert not loaded & {"asyncio", "concurrent", "dataclasses", "email", "logging"}
