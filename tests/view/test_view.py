"""The page of `codegraph view`: what it is about, and what it holds."""

import os
import re

import pytest

from codegraph import UserError
from codegraph.view import edits
from support.pages import RING, content
from support.shop import RATE


def test_it_shows_the_edits_if_there_are_any_and_else_the_overview(shop):
    def title(**options):
        return content(shop.workspace.view(**options))["title"]

    assert title().startswith("The repository")
    shop.edit("shop/tax.py", "The tax rate.", "Only a docstring.")
    assert title().startswith("The repository")
    shop.break_rate()
    assert title() == "Uncommitted changes"
    assert title(overview=True).startswith("The repository")
    with pytest.raises(UserError, match="only one"):
        shop.workspace.view(RATE, overview=True)


@pytest.mark.parametrize("subject", ["change", "target", "overview"])
def test_a_page_depends_on_no_run_no_machine_and_no_earlier_page(shop, subject):
    shop.commit("Add more", RING)
    if subject == "change":
        shop.break_rate()
    words = [shop.root / "shop"] if subject == "target" else []
    pages = []
    for seed in "12":
        shop.text(
            "view", *words, "--output", "page.html", env=os.environ | {"PYTHONHASHSEED": seed}
        )
        pages.append(shop.read("page.html"))
    assert pages[0] == pages[1]
    assert shop.root.parent.name not in pages[0]


@pytest.mark.parametrize(
    ("output", "cause"), [("nowhere/page.html", "No such file"), ("shop", "Is a directory")]
)
def test_an_output_that_cannot_be_written_names_the_cause(shop, output, cause):
    assert f"{output} cannot be written: {cause}" in shop.refusal("view", "--output", output)


def test_hidden_memory_changes_no_page(shop):
    shop.commit("Set the policy", {"codegraph.toml": '[agents.security]\nsharing = "isolated"\n'})
    shop.break_rate()

    def pages(reader):
        view = shop.as_agent(reader).view
        return [view(), view(RATE), view(overview=True)]

    before = pages("qa")
    shop.record("A hole", RATE, agent="security")
    assert pages("qa") == before
    assert all("A hole" in page for page in pages("security"))


def test_damaged_memory_is_told_without_its_path(shop):
    shop.record("A reason", RATE)
    (shop.root / ".git/codegraph/memory.db").write_bytes(b"Not a database" * 100)
    shop.break_rate()
    for page in (shop.workspace.view(), shop.workspace.view(RATE)):
        assert content(page)["caveats"] == ["recorded memory could not be read"]


def edits_of(repo):
    """Return each changed node's signatures, diff and what the diff leaves out."""
    return {
        node["id"]: (
            edit["signatures"],
            [sign + text for sign, _, text in edit["lines"]],
            edit["left_out"],
        )
        for node in content(repo.workspace.view())["nodes"]
        if (edit := node["edit"])
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_symbol_has_its_own_part_of_the_diff(make, encoding):
    old = (
        "class Cart:\n    def add(self):\n        return 'é'\n\n    def gone(self):\n        pass\n"
    )
    new = "class Cart(Base):\n    def add(\n        self, n\n    ):\n        return 'é'\n"
    repo = make({"cart.py": old})
    repo.write({"cart.py": new.replace("\n", "\r\n").encode(encoding)})
    found = edits_of(repo)
    assert found["cart.py::Cart"][1] == ["-class Cart:", "+class Cart(Base):"]
    assert found["cart.py::Cart.add"][0] == ["def add(self):", "def add(\n    self, n\n):"]
    assert found["cart.py::Cart.add"][1][-1] == "         return 'é'"
    assert found["cart.py::Cart.gone"] == (None, ["-    def gone(self):", "-        pass"], None)


def test_both_ends_of_a_rename_show_the_same_edit(shop):
    shop.edit("shop/tax.py", "def rate(", "def vat(")
    found = edits_of(shop)
    assert found[RATE] == found["shop/tax.py::vat"]
    assert found[RATE][0] == ["def rate(country):", "def vat(country):"]


def test_no_diff_shows_a_secret(make):
    def files(secret):
        return {
            ".env": f"# Was {secret}\nKEY={secret}\nNEW_{len(secret)}='a\n{secret}'\n",
            ".env.local": f"KEY={secret}\n",
            "Dockerfile": f"FROM python\nENV KEY={secret}\n",
            "compose.yml": f"services:\n  web:\n    environment:\n      KEY: |\n        {secret}\n",
            "pod.yaml": f"spec:\n  containers:\n  - env:\n    - name: KEY\n      value: {secret}\n",
            "app.toml": f'password = "{secret}"\n',
            "credentials": secret,
        }

    repo = make(files("hunter2xq"))
    repo.write(files("hunter3xqq"))
    assert re.findall(".{80}hunter", repo.workspace.view()) == []
    found = edits_of(repo)
    assert found[".env"][1] == [" ", " KEY=…", "-NEW_9=…", "+NEW_10=…", " "]
    assert "hides" in found[".env.local"][2]
    assert "does not quote" in found["credentials"][2]


def test_diffs_stop_at_their_limits_and_say_so(make, monkeypatch):
    def function(name, word, length):
        return f"def {name}():\n" + "".join(f"    {word}({n})\n" for n in range(length))

    def files(word):
        sizes = {"a": 1100, "b": 50, "c": 1}
        return {f"{name}.py": function(name, word, size) for name, size in sizes.items()}

    repo = make(files("old"))
    repo.write(files("new"))
    monkeypatch.setattr(edits, "MAX_LINES_OF_PAGE", 10)
    assert [(len(lines), why) for _, lines, why in edits_of(repo).values()] == [
        (0, "The edit is too large to compare here."),
        (80, "The diff is cut: it has 21 more lines."),
        (0, "The page has no room for more diffs."),
    ]
