"""The language server, through pytest-lsp's client."""

import asyncio

import pytest
from lsprotocol import types as lsp
from pygls import uris

from support.desks import desk
from support.lsp_client import CART, TAX, Editor, editing, until
from support.shop import GUARD, RATE, SHOP

WITH_YEAR = ("def rate(country):", "def rate(country, year):")


async def test_an_unsaved_edit_marks_a_closed_file_along_the_chain(shop):
    async with editing(shop) as editor:
        editor.open(TAX)
        editor.type(TAX, *WITH_YEAR)
        (found,) = await editor.marked(CART, "broken-call")
        assert found.range == lsp.Range(lsp.Position(3, 30), lsp.Position(3, 34))
        related = [each.message for each in found.related_information]
        assert related[:2] == ["rate: its signature changed", "pay uses total"]
        closing = lsp.DidCloseTextDocumentParams(editor.document(TAX))
        editor.client.text_document_did_close(closing)
        await editor.marked(CART)
    assert shop.git("status", "--porcelain") == ""


async def test_a_buffer_is_marked_where_it_collides_with_another_worktree(shop):
    ada = desk(shop, "ada")
    ada.edit(TAX, "label(country)", "label(country, tongue)")
    async with editing(shop) as editor:
        editor.open(TAX)
        editor.type(TAX, "0.2 if", "label(country) if")
        (found,) = await editor.marked(TAX, "collides")
        assert found.range.start.line == 2
        assert found.message.startswith("ada has changed the signature of `label` on the branch")
        ada.git("checkout", TAX)
        ada.workspace.note("Took it back")
        await editor.marked(TAX)


async def test_a_renamed_variable_marks_the_env_file_until_that_is_edited_too(shop):
    shop.commit("Mail", {"mail.py": 'import os\nos.getenv("RELAY")\n', ".env": "A=1\nRELAY=b\n"})
    async with editing(shop) as editor:
        editor.open("mail.py")
        editor.type("mail.py", "RELAY", "MAIL_RELAY")
        (found,) = await editor.marked(".env", "stale-reference")
        assert found.range == lsp.Range(lsp.Position(1, 0), lsp.Position(1, 5))
        editor.open(".env")
        editor.type(".env", "RELAY", "MAIL_RELAY")
        await editor.marked(".env")


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 12), ("utf-16", 10), ("utf-32", 9)])
async def test_columns_lines_and_odd_names(shop, encoding, column):
    odd = "shop/é (1) #.py"
    shop.commit("Greet", {odd: 'from shop.tax import rate as r\r\n\f\r\nx = "😀", r("FR")\r\n'})
    async with editing(shop, encoding=encoding) as editor:
        editor.open(TAX, "\f\n" + shop.read(TAX).replace(*WITH_YEAR))
        (found,) = await editor.marked(odd, "broken-call")
        assert found.range.start == lsp.Position(2, column)
        assert found.related_information[0].location.range.start == lsp.Position(1, 4)
        params = lsp.HoverParams(editor.document(odd), lsp.Position(2, column))
        assert "total" in (await editor.client.text_document_hover_async(params)).contents.value


async def test_half_typed_code_raises_nothing_and_takes_nothing_away(shop):
    async with editing(shop) as editor:
        editor.open(TAX)
        editor.open("shop/checkout.py")
        editor.type(TAX, *WITH_YEAR)
        before = await editor.marked(CART, "broken-call")
        editor.type(TAX, "def rate(country):", "def ra(country, year, [")
        editor.type("shop/checkout.py", "def pay(prices):", "def pay():")
        await editor.marked("tests/test_checkout.py", "broken-call")
        assert editor.marks(CART)[0].data == before[0].data
        editor.type(TAX, "", "")
        await editor.marked(CART)


async def test_what_a_keystroke_breaks_is_marked_once_the_typing_stops(shop):
    async with editing(shop, notify=True) as editor:
        marks_after_checks = []
        editor.client.feature("codegraph/didCheck")(
            lambda _=None: marks_after_checks.append(editor.marks(CART))
        )
        editor.open(TAX)
        await editor.hover_with(TAX, "rate(", "total")
        await until(lambda: marks_after_checks)
        marks_after_checks.clear()
        editor.type(TAX, "def rate(country):", "def rate(country,y):")
        await editor.marked(CART, "broken-call")
        assert marks_after_checks[0] == []


async def test_a_client_that_pulls_is_not_pushed_to(shop):
    async with editing(shop, pulls=True) as editor:

        async def pulled():
            params = lsp.WorkspaceDiagnosticParams([])
            report = await editor.client.workspace_diagnostic_async(params)
            return {each.uri: len(each.items) for each in report.items}

        editor.open(TAX)
        editor.type(TAX, *WITH_YEAR)
        assert await pulled() == {editor.document(CART).uri: 1}
        editor.type(TAX, "", "")
        assert await pulled() == {editor.document(CART).uri: 0}
        assert editor.client.diagnostics == {}


async def test_it_follows_the_disk_commits_branches_and_a_deleted_index(shop):
    async with editing(shop) as editor:
        editor.open(TAX)
        await editor.hover_with(TAX, "rate(", "total")
        shop.git("checkout", "-qb", "side")
        shop.break_rate()
        await editor.marked(CART, "broken-call")
        shop.commit("Make rates yearly\n\nThe law changes every January.")
        await editor.marked(CART)
        await editor.hover_with(TAX, "rate(", "January")
        shop.call("rm", "-r", ".git/codegraph/index")
        shop.git("checkout", "-q", "main")
        editor.type(TAX, "def rate(country):", "def rate():")
        (found,) = await editor.marked(CART, "broken-call")
        shop.workspace.index(rebuild=True)
        assert "January" not in await editor.hover_with(TAX, "rate(", "total")
        assert (editor.client.messages, "year" in found.message) == ([], False)


async def test_with_a_base_committed_work_is_checked_too(shop):
    shop.git("checkout", "-qb", "side")
    shop.break_rate()
    shop.commit("Make rates yearly")
    async with editing(shop, base="main") as editor:
        await editor.marked(CART, "broken-call")


async def test_wrong_settings_get_one_message_and_are_read_again(shop):
    shop.write({"codegraph.toml": '[check]\nfail_on = "always"\n'})
    async with editing(shop) as editor:
        editor.open(TAX)
        await until(lambda: editor.client.messages)
        editor.type(TAX, *WITH_YEAR)
        assert await editor.hover(TAX, "rate(") == ""
        await asyncio.sleep(1.5)
        shop.write({"codegraph.toml": ""})
        await editor.marked(CART, "broken-call")
        assert ["fail_on" in each.message for each in editor.client.messages] == [True]
        shop.write({"codegraph.toml": '[check]\nignore = ["broken-call"]\n'})
        await editor.marked(CART)


async def test_several_folders_come_and_go(shop, make, tmp_path):
    second, third = make(SHOP), make(SHOP)
    for repo in (second, third):
        repo.break_rate()
    async with editing(shop, second) as editor:
        in_second, in_third = (Editor(editor.client, repo) for repo in (second, third))
        in_third.open(TAX)
        await in_second.marked(CART, "broken-call")
        assert not (third.root / ".git/codegraph").exists()
        added, removed = ([lsp.WorkspaceFolder(r.root.as_uri(), "folder")] for r in (third, second))
        event = lsp.WorkspaceFoldersChangeEvent(added, removed)
        editor.client.workspace_did_change_workspace_folders(
            lsp.DidChangeWorkspaceFoldersParams(event)
        )
        await in_third.marked(CART, "broken-call")
        await in_second.marked(CART)
        assert editor.marks(CART) == []
        for uri in ((tmp_path / "loose.py").as_uri(), "untitled:one"):
            params = lsp.CodeLensParams(lsp.TextDocumentIdentifier(uri))
            assert not await editor.client.text_document_code_lens_async(params)


async def test_answers_use_the_editors_own_way_to_the_folder(shop, tmp_path):
    (tmp_path / "link").symlink_to(shop.root)
    shop.root = tmp_path / "link"
    async with editing(shop) as editor:
        editor.open(TAX)
        editor.type(TAX, *WITH_YEAR)
        await editor.marked(CART, "broken-call")


async def test_hover_explains_a_line_and_keeps_to_the_policy(shop):
    shop.commit("Isolate", {"codegraph.toml": '[agents.security]\nsharing = "isolated"\n'})
    shop.fix_monaco()
    async with editing(shop, agent="qa") as editor:
        assert "dependent" not in await editor.hover_with(TAX, '"MC"', "cannot be billed")
        assert await editor.hover(TAX, "tax in") == ""
        shop.record("A hidden reason", RATE, agent="security")
        shop.record("See <b>[this](command:quit)</b>", RATE)
        text = await editor.hover_with(CART, "rate(country)", "See")
        assert r"See \<b\>\[this\](command:quit)" in text
        assert ("1 dependent in 1 file" in text, "hidden" in text) == (True, False)
        editor.open("shop/new.py", "from shop.tax import rate\n\ndef extra():\n    rate('FR')\n")
        assert "extra" in await editor.hover_with(TAX, "rate(", "2 dependents")


async def test_hover_gives_the_origin_of_a_line_without_a_trace(shop):
    policy = '[agents.security]\nsharing = "isolated"\nemails = ["s@example.com"]\n'
    shop.commit("Isolate", {"codegraph.toml": policy})
    first = shop.commit("wip <b>", {"Dockerfile": "FROM python\n"})
    message = "wip on the breach\n\nCo-authored-by: S <s@example.com>"
    hidden = shop.commit(message, {"Dockerfile": "FROM python\nUSER app\n"})
    async with editing(shop, agent="qa") as editor:
        editor.open("Dockerfile", "FROM python\nUSER app\n")
        text = await editor.hover_with("Dockerfile", "FROM", "no stated reason")
        assert text.startswith(rf"{first[:7]} wip \<b\>")
        text = await editor.hover("Dockerfile", "USER")
        assert text == f"{hidden[:7]} (wrote this line; its message is not shown)"
        # The first line is now a new one, and the second is the former first.
        editor.type("Dockerfile", "FROM", "ARG new\nFROM")
        await editor.hover_with("Dockerfile", "USER", first[:7])
        assert await editor.hover("Dockerfile", "FROM") == ""


async def test_references_lenses_and_the_call_hierarchy(shop):
    shop.record("The law sets it", RATE)
    async with editing(shop) as editor:
        client = editor.client
        await editor.hover_with(TAX, "rate(", "total")
        document, position = editor.at(CART, "rate(country)")
        params = lsp.ReferenceParams(lsp.ReferenceContext(True), document, position)
        found = await client.text_document_references_async(params)
        assert [(e.uri.rpartition("/")[2], e.range.start.line) for e in found] == [
            ("tax.py", 0),
            ("cart.py", 0),
            ("cart.py", 3),
        ]
        params = lsp.CallHierarchyPrepareParams(*editor.at(CART, "total"))
        (item,) = await client.text_document_prepare_call_hierarchy_async(params)
        (caller,) = await client.call_hierarchy_incoming_calls_async(
            lsp.CallHierarchyIncomingCallsParams(item)
        )
        (callee,) = await client.call_hierarchy_outgoing_calls_async(
            lsp.CallHierarchyOutgoingCallsParams(item)
        )
        assert (caller.from_.name, callee.to.name) == ("pay", "rate")
        lenses = await client.text_document_code_lens_async(
            lsp.CodeLensParams(editor.document(TAX))
        )
        lenses = [await client.code_lens_resolve_async(lens) for lens in lenses]
        titles = ["1 dependent · 1 test file · 1 trace", "no known dependents"]
        assert [lens.command.title for lens in lenses] == titles
        assert "\n  - pay [shop/checkout.py:4]" in await editor.run(lenses[0].command)


async def test_a_warning_is_shown_and_dismissed_before_it_is_saved(shop):
    shop.fix_monaco()
    async with editing(shop) as editor:
        editor.open(TAX)
        editor.type(TAX, GUARD, "")
        (found,) = await editor.marked(TAX, "undoes-fix")
        actions = await editor.actions(TAX, found.range)
        await editor.run(actions["codegraph.show"])
        await until(lambda: editor.client.shown_documents)
        assert "cannot be billed" in shop.read(
            uris.to_fs_path(editor.client.shown_documents[0].uri)
        )
        await editor.run(actions["codegraph.dismiss"], reason="Monaco has its own law now")
        await editor.marked(TAX)
        assert await editor.actions(TAX, found.range, lsp.CodeActionTriggerKind.Automatic) == {}
    shop.undo_monaco()
    assert shop.findings() == set()


async def test_a_decision_is_recorded_from_a_draft(shop):
    async with editing(shop) as editor:
        await editor.hover_with(TAX, "rate(", "total")
        position = editor.at(TAX, "0.2")[1]
        record = (await editor.actions(TAX, lsp.Range(position, position)))["codegraph.record"]
        assert await editor.run(record, intent="Only this") is None
        await editor.run(record)
        await until(lambda: editor.client.shown_documents)
        draft = uris.to_fs_path(editor.client.shown_documents[0].uri)
        shop.write({draft: "Intent: Be lawful\r\nAction: Kept 0.2\r\nWhy: The law\r\nsets it\r\n"})
        await editor.hover_with(TAX, "0.2", "The law sets it")
        assert "empty" in editor.client.messages[0].message


async def test_indexing_reports_its_progress(shop):
    shop.commit("Add many", {f"shop/part_{n}.py": f"N = {n}\n" for n in range(80)})
    async with editing(shop) as editor:
        await editor.hover_with(TAX, "rate(", "total")
        reports = editor.client.progress_reports
        await until(lambda: reports and all(each[-1].kind == "end" for each in reports.values()))
        assert "codegraph: Indexing" in [each[0].title for each in reports.values()]
