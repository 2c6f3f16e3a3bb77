"""The MCP server, through the SDK's own client."""

import asyncio
import json
import os
import re
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codegraph.agents.tools.catalogue import TOOLS
from codegraph.agents.tools.toolbox import Toolbox, failure_message
from codegraph.pool import WorkspacePool
from codegraph.session.context import EmbedOptions
from support.mcp_client import DECISION, serving
from support.repo import Repo
from support.shop import PAY, RATE, SHOP, TOTAL


async def test_the_tools_are_small_and_say_which_only_read(shop):
    async with serving(shop.root) as agent, serving(shop.root, "--tools=core") as lean:
        tools, core = [(await each.client.list_tools()).tools for each in (agent, lean)]
        assert "no tool" in await lean.error("list_skills")
    listed = [tool.model_dump(by_alias=True, exclude_none=True) for tool in tools]
    assert (len(tools), len(core), len(json.dumps(listed)) < 10_000) == (15, 6, True)
    writing = {tool.name for tool in tools if not tool.annotations.read_only_hint}
    assert writing == {
        "record_decision",
        "write_interaction",
        "create_entity",
        "create_relationship",
    }


async def test_an_agent_is_told_what_its_edit_breaks_and_undoes(shop):
    commit = shop.fix_monaco()
    async with serving(shop.root) as agent:
        answer = await agent.use("impact", targets=RATE)
        assert answer.count("On main.") == 1
        assert all(
            p in answer for p in ("(shop/checkout.py:4)", "tests/test_checkout.py", commit[:7])
        )
        assert "rate -> total -> pay" in await agent.use("query_relationships", target=PAY, to=RATE)
        assert "no change" in await agent.use("check_change")
        shop.undo_monaco()
        assert f'undoes {commit[:7]}: "Fix the rate' in await agent.use("check_change", base=None)
        shop.break_rate()
        assert "shop/cart.py:4 error[broken-call]" in await agent.use("check_change")
        assert "signature" in await agent.use("impact")


async def test_a_hubs_answer_keeps_to_its_budget_and_counts_the_rest(shop):
    user = "from shop.stars import rate\n\ndef use():\n    return rate([1])\n"
    shop.commit("Add regions", {f"shop/region_{n}.py": user for n in range(520)})
    async with serving(shop.root) as agent:
        asked = {"targets": ["shop/stars.py::rate"]}
        assert "reaches 1,042 symbols and files" in await agent.use("impact", **asked)
        for budget in (300, 8000):
            answer = await agent.use("impact", **asked, exhaustive=True, budget=budget)
            left_out = int(re.search(r"(\d+) more left out", answer)[1])
            assert (len(answer) <= budget, answer.count("\n- ") + left_out) == (True, 522)
        shop.write({f"shop/{'long_' * 30}{n}.py": user for n in range(300)})
        answer = await agent.use("impact", **asked, exhaustive=True, budget=10**9)
        assert 50_000 < len(answer) <= 60_000
        shop.edit("shop/stars.py", "(votes):", "(votes, year):")
        for tool, arguments in {
            "check_change": {},
            "query_graph": {"query": "MATCH (n:CodeFile) RETURN n.id"},
            "query_relationships": {"target": "shop/stars.py::rate"},
            "read_context": asked,
        }.items():
            assert 500 < len(await agent.use(tool, **arguments)) <= 8000, tool
        assert len(await agent.error("why", target="use")) <= 2000


def test_the_dependents_of_a_handler_are_also_its_callers_over_http(make):
    repo = make("""
        #- api.py
        from flask import Flask
        app = Flask(__name__)
        @app.get("/api/users")
        def users(): ...
        #- web.ts
        export const load = () => fetch("/api/users");
    """)
    with closing(WorkspacePool(repo.root, "qa", EmbedOptions())) as pool:
        answer = Toolbox(pool).submit("query_relationships", {"target": "users"}).result()
    assert "users -> http:GET /api/users -> load (web.ts:1" in answer


async def test_each_answer_is_about_the_worktree_that_is_named(shop, make, tmp_path):
    shop.git("worktree", "add", "-q", "-b", "side", tmp_path / "side")
    side = Repo(tmp_path / "side")
    side.break_rate()
    side.write({"shop/only_here.py": "from shop.tax import label\nlabel('FR')\n"})
    async with serving(tmp_path, CLAUDE_PROJECT_DIR=str(shop.root)) as agent:
        assert "broken-call" not in await agent.use("check_change")
        answer = await agent.use("check_change", directory=str(side.root / "shop"))
        assert ("On side." in answer, "broken-call" in answer) == (True, True)
        assert "only_here.py:2" in await agent.use(
            "impact", targets=[f"{side.root}/shop/tax.py::label"]
        )
        assert "another repository" in await agent.error(
            "why", target=RATE, directory=str(make(SHOP).root)
        )


async def test_uncommitted_work_is_tried_against_another_branch(shop):
    shop.git("checkout", "-qb", "theirs")
    shop.edit("shop/stars.py", "sum(votes)", "max(votes)")
    shop.edit("shop/tax.py", "def label(country)", "def label(country, year)")
    shop.commit("Theirs")
    shop.git("checkout", "-q", "main")
    shop.write({"shop/mine.py": "from shop.tax import label\nlabel('FR')\n"})
    shop.edit("shop/stars.py", "sum(votes)", "min(votes)")
    before = shop.git("status", "--porcelain")
    async with serving(shop.root) as agent:
        answer = await agent.use("check_change", merge="theirs")
    assert "## Conflicts\n- shop/stars.py" in answer
    assert "shop/mine.py:2 error[broken-call]" in answer
    assert shop.git("status", "--porcelain") == before


async def test_a_wrong_call_says_how_to_call_again_and_writes_nothing(shop):
    wrong = [
        ("why", {}, "target (required)"),
        ("why", {"target": "totl"}, TOTAL),
        ("why", {"target": RATE, "agent": "security"}, "why takes"),
        ("why", {"target": "a\0b"}, "NUL"),
        ("impact", {"targets": [7]}, "string"),
        ("impakt", {}, "impact"),
        ("check_change", {"staged": True, "base": "main"}, "at most one"),
        ("record_decision", DECISION | {"action": "x" * 5000}, "4,000"),
        ("record_decision", DECISION | {"constraints": [{"type": "wish", "text": "x"}]}, "blocker"),
        ("write_interaction", {"summary": "Did it", "trace": "t-0", "outcome": "success"}, "t-0"),
        ("write_interaction", {"summary": "Did it", "correction": "x" * 5000}, "4,000"),
        ("create_entity", {"label": "Risk", "properties": {}, "reason": "x"}, "name"),
        ("load_skill", {"name": "tax"}, "No skill"),
        ("query_graph", {"query": "MATCH ("}, "MATCH"),
    ]
    async with serving(shop.root) as agent:
        for tool, arguments, said in wrong:
            assert said in await agent.error(tool, **arguments)
        assert "total" in await agent.use("impact", targets=[RATE])
    assert shop.workspace.export_memory() == ""


async def test_what_happened_is_recalled_by_agent_and_by_code(shop):
    shop.git("config", "user.name", "Maintainer")
    trace = shop.record("The law sets it", RATE).id
    async with serving(shop.root, "--agent=qa") as qa, serving(shop.root) as claude:
        await qa.use("why", target=RATE)
        done = {"query": "Test Monaco", "targets": [RATE], "trace": trace, "outcome": "success"}
        said = await qa.use(
            "write_interaction", summary="Covered the rate", correction="Never use `eval`.", **done
        )
        assert ("candidate" in said, "0.6" in said) == (True, True)
        await claude.use(
            "write_interaction", summary="Sped up the stars", targets=["shop/stars.py"]
        )
        await qa.use("record_decision", targets=[PAY], **DECISION)
        await qa.use("write_interaction", summary="Removed it", targets=["shop/cart.py::gone"])
        assert "Left it" in await claude.use("read_context", task="What did qa do to checkout?")
        assert "Nothing of that" in await claude.use("read_context", task="What did nobody do?")
        mine = await claude.use("read_context", task="what did I change last time?")
        theirs = await claude.use("read_context", task="what did qa do to tax this week?")
    assert ("Sped up" in mine, "Covered" in mine) == (True, False)
    assert ("Sped up" in theirs, 'qa: "Covered the rate"' in theirs) == (False, True)
    (event,) = [
        e for e in shop.as_agent("qa").log("shop/tax.py").events if e.action == "interaction"
    ]
    assert (event.user, event.query, event.retrieved) == ("Maintainer", "Test Monaco", (trace,))
    assert [e.retrieved for e in shop.workspace.log(session=event.session).events] == [()] * 5
    labels = {"Session", "Query", "Person", "Event", "Agent"}
    assert labels <= shop.as_agent("qa").schema().labels.keys()
    # Only its agent sees a prompt, and with it who asked.
    assert labels - shop.workspace.schema().labels.keys() == {"Query", "Person"}


async def test_the_reader_is_never_the_team_by_default(shop):
    for host, environment in (
        ("team", {}),
        ("Visual Studio Code", {"CODEGRAPH_AGENT": "${AGENT}"}),
    ):
        async with serving(shop.root, host=host, **environment) as agent:
            await agent.use("record_decision", targets=[RATE], visible_to=[], **DECISION)
    assert {trace.agent for trace in shop.traces(RATE)} == {"agent", "vscode"}


async def test_eight_agents_writing_at_once_lose_nothing(shop):
    gate = asyncio.Barrier(8)

    async def work(number):
        async with serving(shop.root, f"--agent=agent{number}") as agent:
            await gate.wait()
            for each in range(5):
                await agent.use("record_decision", targets=[RATE], **DECISION)
                await agent.use(
                    "create_entity", label="Risk", properties={"name": f"R{each}"}, reason="Seen"
                )

    await asyncio.gather(*map(work, range(8)))
    assert len(shop.traces(RATE)) == 40
    assert [len(each.properties_by) for each in shop.workspace.entities().entities] == [8] * 5


def calls(hidden):
    """One or more for every tool. Those that write are refused, or come last."""
    reads = [
        ("impact", {"targets": [RATE]}),
        ("impact", {}),
        ("why", {"target": RATE}),
        ("why", {"target": "Forgery"}),
        ("check_change", {}),
        ("read_context", {"task": "what did other do to the forged rate?", "targets": [RATE]}),
        ("read_context", {}),
        ("read_code", {"target": RATE}),
        ("read_code", {"target": "Forgery"}),
        ("query_relationships", {"target": RATE}),
        ("query_relationships", {"target": RATE, "to": "shop/stars.py"}),
        ("inspect_schema", {}),
        ("query_graph", {"query": "MATCH (n) RETURN n.id, n.name"}),
        ("find_entities", {}),
        ("list_skills", {}),
        ("load_skill", {"name": "tax"}),
    ]
    writes = [
        ("write_interaction", {"summary": "Voted", "trace": hidden, "outcome": "failure"}),
        (
            "create_relationship",
            {"source_id": RATE, "target_id": hidden, "relationship_type": "IS", "reason": "x"},
        ),
        ("record_decision", DECISION | {"targets": ["entity:risk/forgery"]}),
        ("create_entity", {"label": "risks", "properties": {"name": "Forgerey"}, "reason": "x"}),
    ]
    return reads + writes


@pytest.mark.slow
@settings(max_examples=4)
@given(
    st.sampled_from(['"isolated"', '"selective"\nallowed_agents = ["qa"]']),
    st.booleans(),
)
def test_hidden_items_change_no_tools_answer(make, sharing, is_other_isolated):
    repo = make(SHOP)
    others = '[agents.other]\nsharing = "isolated"\n' * is_other_isolated
    repo.commit(
        "Set the policy", {"codegraph.toml": f"[agents.reader]\nsharing = {sharing}\n{others}"}
    )
    repo.record("The law sets it", RATE, agent="reader")
    repo.write({"shop/load.py": "eval('1')\n"})
    repo.break_rate()
    file = repo.root / ".git/codegraph/memory.db"
    with closing(sqlite3.connect(file)) as db, closing(sqlite3.connect(":memory:")) as before:
        db.backup(before)
        other = repo.as_agent("other")
        for why in ("The rate can be forged", "Never use `eval`."):
            trace = repo.record(why, RATE, agent="other", concepts=["tax"]).id
            for evidence in "ab":
                other.validate(trace, success=True, evidence=evidence)
        assert other.evolve().skills
        other.link(RATE, "IMPACTS", other.add_entity("Risk", "Forgery").id, reason="Seen")
        other.link("Forgery", "IMPACTS", "shop/stars.py", reason="Seen")
        other.note("Forged the rate", query="Is it safe?", targets=[RATE])
        assert {name for name, _ in calls(trace)} == {tool.name for tool in TOOLS}

        def answers():
            with closing(WorkspacePool(repo.root, "reader", EmbedOptions())) as pool:
                futures = (Toolbox(pool).submit(*call) for call in calls(trace))
                return [
                    failure_message(e) if (e := each.exception()) else each.result()
                    for each in futures
                ]

        with_hidden = answers()
        before.backup(db)
    assert answers() == with_hidden


async def test_every_answer_keeps_to_a_small_budget_whatever_the_names(shop):
    """A name that is not UTF-8 grows as it is escaped, and a branch's name can be long."""
    shop.git("checkout", "-qb", "/".join(["long" * 20] * 4))
    user = "from shop.tax import rate\n\ndef use():\n    return rate(1)\n"
    shop.commit("Add users", {os.fsdecode(b"\xe9" * 30 + b"%d.py" % n): user for n in range(9)})
    for why in ("Never use `eval`. " + "It is so. " * 90, "Never use `exec`."):
        trace = shop.record(why, RATE, concepts=["tax"]).id
        for evidence in "ab":
            shop.workspace.validate(trace, success=True, evidence=evidence)
    shop.workspace.evolve()
    shop.workspace.add_entity("Risk", "Forgery", reason="Seen " * 200)
    shop.break_rate()
    reading = {tool.name for tool in TOOLS if tool.is_read_only}
    async with serving(shop.root) as agent:
        for tool, arguments in calls(""):
            if (tool, arguments.get("target")) == ("read_code", "Forgery"):
                continue  # An entity has no code, so this call is refused.
            for budget in (200, 700) if tool in reading else ():
                assert 0 < len(await agent.use(tool, **arguments, budget=budget)) <= budget, tool


def test_top_level_code_is_told_of_beside_the_symbols_of_its_file(shop):
    shop.commit("Warm up", {"shop/cart.py": shop.read("shop/cart.py") + 'rate("FR")\n'})
    with closing(WorkspacePool(shop.root, "qa", EmbedOptions())) as pool:
        answer = Toolbox(pool).submit("impact", {"targets": [RATE]}).result()
    assert sorted(re.findall(r"shop/cart.py:(\d)", answer)) == ["4", "5"]
