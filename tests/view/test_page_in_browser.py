"""What the page of `codegraph view` does in a browser."""

import itertools
import shlex
import sys

import pytest

from codegraph import Change, Workspace
from codegraph.view import edits, impact
from support.browser import Tab, chromium
from support.pages import RING, callers, content, ids
from support.shop import PAY, RATE, TOTAL

MARKUP = "</script><!--<img src=x onerror=alert(1)>\"'&amp;$script\u2028"


@pytest.fixture(scope="module")
def one_tab():
    """All tests share a tab, since each new one starts a process."""
    with chromium() as browser:
        yield Tab(browser)


@pytest.fixture
def visit(one_tab, tmp_path):
    numbers = itertools.count()

    def open_page(html, color_scheme="light"):
        file = tmp_path / f"page{next(numbers)}.html"
        file.write_text(html, encoding="utf-8")
        one_tab.page.emulate_media(color_scheme=color_scheme)
        one_tab.open(file)
        return one_tab

    one_tab.trouble.clear()
    yield open_page
    assert one_tab.trouble == []


def test_a_cap_keeps_whole_chains_and_every_finding(shop, monkeypatch, visit):
    shop.commit("Add callers", callers(2, 5))
    monkeypatch.setattr(impact, "MAX_REACHED", 2)
    page = shop.workspace.view(RATE)
    assert {RATE, TOTAL, PAY} < set(ids(page))
    assert len(ids(page)) == 6
    reached = len(shop.impacted(RATE))
    assert f"holds 5 of the {reached}" in visit(page).panel()
    shop.break_rate()
    findings = content(shop.workspace.view())["findings"]
    assert [each["node"] is not None for each in findings] == [True] * 11


def test_chains_run_left_to_right_and_a_node_shows_its_evidence(shop, visit):
    shop.record("Totals include tax by law", TOTAL)
    shop.break_rate()
    tab = visit(shop.workspace.view())
    chain = [RATE, TOTAL, PAY, "tests/test_checkout.py::test_pay"]
    lefts = [tab.node(node).bounding_box()["x"] for node in chain]
    assert lefts == sorted(set(lefts))
    assert "lacks the required argument year" in tab.panel()

    tab.section("Findings").get_by_text("shop/cart.py:4").click()
    assert tab.texts("h2") == ["total"]
    assert "(1 + rate(country))" in tab.section("How it is reached").text_content()
    assert "Totals include tax by law" in tab.section("Why it is so").text_content()
    assert "tests/test_checkout.py" in tab.section("Tests").text_content()
    assert tab.page.locator(".arrow.chain").count() == 1

    tab.page.get_by_label("Tests", exact=True).uncheck()
    assert tab.node(chain[-1]).count() == 0
    assert "1 in tests" in tab.texts("#caption")[0]


def test_an_undone_fix_shows_its_reason(shop, visit):
    shop.fix_monaco()
    shop.undo_monaco()
    tab = visit(shop.workspace.view())
    assert "undoes-fix" in tab.section("Findings").text_content()
    assert "Monaco has no tax law" in tab.section("Why it is so").text_content()


def test_a_crowd_is_folded_to_one_screen_and_search_unfolds_it(shop, visit):
    shop.commit("Add callers", callers(15, 8))
    tab = visit(shop.workspace.view(RATE))
    page, wanted = tab.page, "apps/app9/part7.py::use_9_7"
    assert page.eval_on_selector("#viewport", "frame => frame.scrollHeight <= frame.clientHeight")
    assert page.locator(".box").first.bounding_box()["width"] > 190
    assert tab.node(wanted).count() == 0

    tab.find("use_9_7")
    assert tab.focused() == wanted
    page.get_by_label("Fold apps/", exact=True).first.click()
    assert tab.texts(".folder .dim") == ["120 files, 120 symbols"]
    page.get_by_title("Unfold apps/").click()
    assert "72 more files, 72 symbols" in tab.texts(".folder .dim")


def test_the_keyboard_is_enough(shop, visit):
    tab = visit(shop.workspace.view(RATE))
    keys = tab.page.keyboard
    keys.press("/")
    keys.type("rate")
    keys.press("Enter")
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        keys.press(key)
    assert (tab.focused(), tab.texts("h2")) == (PAY, ["pay"])
    keys.press("Escape")
    assert (tab.focused(), tab.texts("h2")) == (PAY, [])


def test_the_overview_has_hubs_cycles_and_communities(shop, visit):
    shop.commit("Add a ring", RING)
    tab = visit(shop.workspace.view())
    assert tab.section("Hubs").locator("li").all_text_contents() == ["shop/tax.py2"]
    communities = tab.section("Communities").locator("li").all_text_contents()
    assert sorted(communities) == ["ring/3 files", "shop/3 files"]

    tab.section("Cycles").get_by_role("button").click()
    assert tab.texts(".steps code") == ["import ring.b", "import ring.c", "import ring.a"]
    assert tab.page.locator(".arrow.chain").count() == 3

    tab.find("pay")
    assert tab.texts("h2") == ["checkout.py"]
    assert "from shop import cart" in tab.section("It depends on").text_content()
    assert "tests/test_checkout.py:1" in tab.section("Tests that use it").text_content()


def test_text_from_the_repository_stays_text(make, visit):
    folder = "<img src=x onerror=alert(1)>\"'\u2028"
    path, member = f"{folder}/</script>.ts", "<img src=x onerror=alert(2)>"
    repo = make(
        {
            "base.ts": "export function base() {}\n",
            path: f'import {{ base }} from "../../base"\n'
            f'export enum Odd {{ "{member}" = base() /* </script><img src=x> */ }}\n',
            "__proto__/\u202ereversed.ts": 'import { base } from "../base"\nbase()\n',
        }
    )
    repo.record(f"Marked {MARKUP} to the end", "base.ts", "base.ts::base")
    repo.edit("base.ts", "base()", "base(needed: string)")
    view = repo.workspace.view
    for html in (view(), view(["base.ts", path]), view(overview=True)):
        assert "<img" not in html
        tab = visit(html)
        tab.find("marked")
        assert f"Marked {MARKUP} to the end" in tab.panel()
        tab.find("onerror=alert(1)")
        assert path in tab.panel()
        tab.find("reversed")
        assert "__proto__/\ufffdreversed.ts" in tab.panel()
        assert tab.page.locator("img, script").count() == 3
    assert "/* </script><img src=x> */" in visit(view()).section("Findings").text_content()
    tab = visit(view(path))
    tab.find("alert(2)")
    assert tab.texts("h2") == [f"Odd.{member}"]


def test_the_policy_refuses_a_script_that_is_not_the_pages_own(shop, visit):
    tab = visit(shop.workspace.view().replace("</body>", "<script>window.ran = 1</script></body>"))
    assert tab.page.evaluate("window.ran") is None
    assert "Content Security Policy" in tab.trouble.pop()


def test_it_follows_the_systems_theme_until_told_otherwise(shop, visit):
    def background(tab):
        return tab.page.evaluate("getComputedStyle(document.body).backgroundColor")

    html = shop.workspace.view()
    light = background(visit(html))
    tab = visit(html, color_scheme="dark")
    assert background(tab) != light
    tab.page.click("#theme")
    assert background(tab) == light


def test_pages_with_little_or_odd_content_open(make, shop, visit):
    assert "no source file" in visit(make().workspace.view()).texts("#caption")[0]
    assert (
        "Nothing to draw" in visit(shop.workspace.view(change=Change.staged())).texts("#caption")[0]
    )
    shop.commit("Fetch", {"web.ts": 'import { get } from "@scope/http"\nget()\n'})
    assert visit(shop.workspace.view("pkg:npm/@scope/http")).node("web.ts").count() == 1
    (shop.root / "shop/tax.py").unlink()
    shop.write({"data.csv": "1\n", "broken.py": "def (:\n"})
    tab = visit(shop.workspace.view())
    tab.node(RATE).click()
    assert "removed" in tab.panel()


def test_the_drawing_and_the_panel_show_one_chain_for_every_node(make, visit):
    # `middle` is reached for certain where that leads no further, and by a guess where it does.
    repo = make(
        """
        #- base.py
        class Store:
            def fetch(self): ...
        def load():
            return Store().fetch()
        #- middle.py
        from base import load
        def guess(thing):
            return thing.fetch()
        SHARED = guess(None)
        guess(None)
        if __name__ == "__main__":
            load()
        #- top.py
        import middle
        def run():
            return middle.SHARED, middle.guess(1)
        #- test_top.py
        from top import run
        def test_run():
            run()
        """
    )
    html = repo.workspace.view("Store.fetch")
    tab = visit(html)
    assert {"middle.py", "top.py::run", "test_top.py::test_run"} < set(ids(html))
    for node in ids(html)[1:]:
        tab.find(node)
        lit = tab.page.eval_on_selector_all(".port.chain", "all => all.map((each) => each.title)")
        assert lit[-1] == node
        assert tab.texts(".steps .name") == [each.rpartition("::")[2] for each in lit]
        assert tab.page.locator(".arrow.chain").count() == len(lit) - 1
        assert tab.page.locator(".arrow.chain.possible").count() == len(
            tab.texts(".steps .tag.possible")
        )


def test_it_shows_the_edit(shop, visit):
    shop.break_rate()
    shop.edit("shop/tax.py", "0.1", f"0.15  # {MARKUP[:-1]}")
    tab = visit(shop.workspace.view())
    signatures = ["def rate(country):", "def rate(country, year):"]
    assert tab.texts(".signatures code") == signatures
    assert tab.texts("mark") == [", year"]
    tab.node(RATE).click()
    assert tab.texts(".diff .removed .dim") == ["1 -", "3 -"]
    assert tab.texts(".diff .added code")[1].endswith(f"0.15  # {MARKUP[:-1]}")
    assert "label" not in tab.section("The edit").text_content()
    tab.node(PAY).click()
    assert (tab.texts(".steps .signatures code"), tab.texts(".diff")) == (signatures, [])


def test_the_overview_tells_source_from_tests_as_the_engine_does(make, visit):
    test = "def test_it(): ...\n"
    source = {
        "shop/test/client.py": "",
        "shop/cli.py": "import shop.test.client\n",
        "src/testing/client.ts": "",
    }
    suites = {
        "conftest.py": "",
        "testing/helpers.py": "",
        "testing/test_cart.py": test,
        "shop/testing/fakes.py": "",
        "shop/tests_e2e/buying.py": "import testing.helpers\n",
        "qa/check_cart.py": f"import shop.testing.fakes\nimport shop.test.client\n{test}",
        "src/testing/client.test.ts": 'import "./client"\n',
    }
    repo = make(source | suites | {"pytest.ini": "[pytest]\npython_files = check_*.py test_*.py\n"})
    html = repo.workspace.view()
    assert {node["path"] for node in content(html)["nodes"] if node["is_test"]} == set(suites)
    assert visit(html).texts(".figures div")[:2] == ["3source files", "7in test suites"]


def test_search_puts_an_exact_name_first_and_can_show_all_matches(make, visit):
    methods = "".join(f"    def session_{n}(self): base()\n" for n in range(35))
    repo = make(
        {
            "base.py": "def base(): ...\n",
            "a/session.py": "from base import base\ndef session(): base()\n",
            "b.py": "from base import base\nfrom a.session import session\n"
            f"class Session:\n{methods}    session()\n",
        }
    )
    for html in (repo.workspace.view(), repo.workspace.view("base.py")):
        tab = visit(html)
        for name in ("session", "Session"):
            tab.page.fill("#search", name)
            assert tab.texts("#results .name")[0] == name
    assert len(tab.texts("[role=option]")) == 30
    tab.page.click("#results .back")
    assert len(tab.texts("[role=option]")) > 35
    tab.page.fill("#search", "it's absent")
    assert shlex.split(tab.texts("#results .command")[0]) == ["codegraph", "search", "it's absent"]


def paste(repo, command):
    """Run a command of the page in a shell, and return what it prints."""
    start = f'codegraph() {{ {shlex.quote(sys.executable)} -m codegraph "$@"; }}'
    done = repo.call("bash", "-c", f"{start}; {command}")
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_cut_list_says_so_and_its_command_gives_the_rest(shop, monkeypatch, visit):
    odd = "-it's $HOME\u202e/a.py"
    shop.commit("Add callers", callers(1, 4) | {odd: "from shop.tax import rate\nrate(1)\n"})
    for number in range(7):
        shop.record(f"Reason {number}", odd, agent="qa")
    monkeypatch.setattr(impact, "MAX_REACHED", 1)
    tab = visit(shop.as_agent("qa").view([odd, "shop/tax.py:1"], depth=2))
    left_out = tab.section("Left out")
    assert "This page holds 1 of the" in left_out.text_content()
    command = left_out.locator(".command").text_content()
    assert command.startswith("codegraph impact --limit 0 --depth 2 --agent qa -- ")
    assert paste(shop, command).count("use_0_") == 4

    tab.find("HOME")
    traces = tab.section("Why it is so")
    assert "the first 6 of 7" in traces.text_content()
    assert paste(shop, traces.locator(".command").text_content()).count("Reason ") >= 7


def test_commands_name_the_change_and_never_what_it_removed(shop, monkeypatch, visit):
    shop.git("branch", "it's")
    shop.edit("shop/cart.py", "def total(prices, country):\n    return sum(prices) *", "X = 2 *")
    shop.commit("Drop the total")
    monkeypatch.setattr(edits, "MAX_LINES_OF_EDIT", 1)
    for change, options in {
        Change.base("it's"): ["--base", "it's"],
        Change.diff("HEAD~1..HEAD"): ["--diff", "HEAD~1..HEAD"],
    }.items():
        tab = visit(Workspace.open(shop.root, all_agents=True).view(change=change))
        tab.node(TOTAL).click()
        diff, tests = tab.texts("#panel .command")
        assert "it has 1 more line." in tab.panel()
        assert "-def total" in paste(shop, f"cd tests; {diff}")
        assert shlex.split(tests) == ["codegraph", "tests", *options, "--all-agents"]
    assert "tests/test_checkout.py" in paste(shop, tests)


def test_the_command_for_a_new_file_works_in_any_folder(shop, monkeypatch, visit):
    shop.write({"-it's [new].py": "def new():\n    return 1\n"})
    monkeypatch.setattr(edits, "MAX_LINES_OF_EDIT", 1)
    tab = visit(shop.workspace.view())
    tab.find("-it's [new].py::new")
    command = tab.section("The edit").locator(".command").text_content()
    assert "+    return 1" in paste(shop, f"cd tests; {command} | cat")


def test_the_address_holds_the_selection_and_lists_stay_open(shop, visit):
    shop.commit("Add callers", callers(2, 5))
    shop.break_rate()
    tab = visit(shop.workspace.view())
    page, places = tab.page, tab.section("Findings").locator(".entry")
    tab.section("Findings").get_by_text("8 more").click()
    page.get_by_label("Tests", exact=True).uncheck()
    places.get_by_text("shop/cart.py:4").click()
    assert page.url.endswith(f".html#node={TOTAL}&tests=0")
    tab.node(PAY).click()
    page.go_back()
    assert (tab.texts("h2"), tab.texts(".selected .symbol")) == (["total"], ["total"])
    page.go_back()
    assert (tab.texts("h2"), places.count()) == ([], 11)
    page.reload()
    assert places.count() == 11
    page.go_forward()
    page.reload()
    assert tab.texts("h2") == ["total"]
    assert not page.get_by_label("Tests", exact=True).is_checked()
    page.get_by_text("← Summary").click()
    assert tab.texts("h2") == []
    page.evaluate("location.hash = 'node=<b>%zz&steps=x'")
    assert page.text_content(".missing") == "This page does not hold <b>%zz."


def test_back_and_forward_keep_the_overviews_folds(shop, visit):
    shop.commit("Add a ring", RING)
    tab = visit(shop.workspace.view())
    tab.page.get_by_label("Fold ring/", exact=True).first.click()
    for section in ("Cycles", "Communities"):
        tab.section(section).get_by_role("button").first.click()
        (title,) = tab.texts("h2")
        tab.page.go_back()
        assert (tab.texts("h2"), tab.texts(".folder .name")) == ([], ["ring/"])
        tab.page.go_forward()
        assert tab.texts("h2") == [title]
        tab.page.keyboard.press("Escape")


def test_certainties_and_kinds_of_link_are_put_in_words(make, visit):
    repo = make(
        {
            ".env": "HOST=a\n",
            "a.py": "import os\nclass Mail:\n    def send(self): os.environ['HOST']\n",
            "b.py": "def notify(thing):\n    thing.send()\n",
        }
    )
    tab = visit(repo.workspace.view("env:HOST"))
    tab.page.get_by_text("What do these mean?").click()
    meanings = tab.page.inner_text("#meanings:popover-open")
    for words in ("certain (resolved): ", "likely (inferred): ", "maybe (possible): "):
        assert words in meanings
    tab.find("notify")
    chain = tab.section("How it is reached").text_content()
    assert "environment variable" in chain
    assert "Only a name matches" in chain
    tab = visit(repo.workspace.view())
    tab.find("env:HOST")
    assert sorted(tab.texts("#results .tail")) == [".env", "a.py"]
    assert "environment variable" in tab.panel()


def test_a_warning_says_what_to_avoid(shop, visit):
    shop.fix_monaco()
    shop.git("revert", "--no-edit", "HEAD")
    shop.edit("shop/cart.py", "sum(prices)", "sum(price for price in prices if price > 0)")
    shop.commit('Revert "Allow refunds"\n\nThis reverts commit 1234567. It broke the invoices.')
    tab = visit(shop.workspace.view(RATE))
    assert tab.texts(".avoid") == [
        "avoidThis change was made, and then reverted. Do not make it again."
    ]
    tab.node(TOTAL).click()
    assert tab.texts(".avoid") == [
        'avoidDo not bring back what this commit took out: "Allow refunds"'
    ]
