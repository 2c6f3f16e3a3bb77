"""The middleware, inside real `create_agent` loops with scripted models."""

import asyncio
import json
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    PIIMiddleware,
    SummarizationMiddleware,
)
from langchain_core.embeddings import Embeddings
from langchain_core.messages import AIMessage, SystemMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

import codegraph.langchain
from codegraph import UserError, Workspace
from codegraph.agents.tools.catalogue import TOOLS
from codegraph.base.text import digest
from codegraph.langchain import EmbeddingConfig, backlog
from codegraph.operations import runs
from codegraph.rules.transcripts import Transcript, extract_decision
from support.langchain_agent import Model, Rig, asking, scripted
from support.repo import PROJECT, Repo
from support.shop import RATE, SHOP, TOTAL

BECAUSE = "I upper-cased the country because the app sends lower-case codes."
REASON = "the app sends lower-case codes"
PATIENCE = 60


def edit(path="shop/tax.py", old="country ==", new="country.upper() =="):
    return "edit_file", {"path": path, "old": old, "new": new}


@pytest.fixture
def rig(shop):
    with ExitStack() as stack:

        def make(**options):
            made = Rig(shop, **options)
            stack.enter_context(made.cg)
            return made

        yield make


both_ways = pytest.mark.parametrize("how", ["sync", "async"])


def test_the_public_names_and_the_tools(rig):
    assert codegraph.langchain.__all__ == [
        *("ContextGraph", "ContextGraphConfig", "EmbeddingConfig", "Lifecycle"),
        "create_context_graph",
    ]
    tools = rig().cg.tools
    offered = [convert_to_openai_tool(each)["function"] for each in tools]
    assert [(f["name"], list(f["parameters"]["properties"])) for f in offered] == [
        (t.name, list(t.schema["properties"])) for t in TOOLS
    ]
    assert "total" in tools[0].invoke({"targets": [RATE]})


def test_without_the_extra_the_import_says_how_to_get_it():
    code = "import sys; sys.modules['langchain'] = None; import codegraph.langchain"
    assert "codegraph-context[langchain]" in Repo(PROJECT).call(sys.executable, "-c", code).stderr


@pytest.mark.slow
def test_the_example_runs():
    done = Repo(PROJECT).call(sys.executable, "examples/two_agents.py")
    assert done.stdout.endswith("qa's reason: True\nIt has security's: False\n"), done.stderr


@both_ways
def test_context_follows_the_run_and_the_run_is_kept(shop, rig, how, caplog):
    monaco = shop.record("Monaco has no law of its own", RATE)
    qa = rig(domain="Billing")
    read = ("read_file", {"path": str(shop.root / "shop/cart.py")})
    result = qa.run("Phones pay too little.", read, edit(), BECAUSE, how=how, system_prompt="Mine.")
    assert all(prompt.startswith("Mine.\n\nYour domain: Billing\n\n") for prompt in qa.prompts)
    assert ["Monaco" in prompt for prompt in qa.prompts] == [False, False, True]
    assert set(result) == {"messages", "codegraph_trace"}

    trace, (event,) = qa.trace(result), qa.runs()
    assert (trace.agent, trace.intent) == ("qa", "Phones pay too little.")
    assert (trace.action, trace.justification) == ("I upper-cased the country", REASON)
    assert ([anchor.id for anchor in trace.anchors], trace.concepts) == ([RATE], ("billing",))
    assert (event.agent, event.query, event.summary) == ("qa", "Phones pay too little.", BECAUSE)
    assert (event.targets, event.retrieved) == (("shop/tax.py", "shop/cart.py"), (monaco.id,))
    assert not caplog.messages


def test_the_callers_prompt_stays_whole_and_the_budget_holds(shop, rig):
    for number in range(8):
        shop.record(f"Reason number {number} is a long one. " * 4, RATE)
    block = {"type": "text", "text": "Mine.", "cache_control": {"type": "ephemeral"}}
    qa = rig(budget=700, base_system_prompt="Be brief.", agent_description="Tests the shop")
    own, added = qa.prompt("Look at `label` and tax.rate()", system_prompt=SystemMessage([block]))
    opening = "\n\nBe brief.\n\nYour role: Tests the shop\n\n"
    assert own == block
    assert added["text"].startswith(opening)
    assert 300 < len(added["text"]) - len(opening) <= 700
    assert rig(budget=0).prompt("Look at shop/tax.py", system_prompt="Mine.") == "Mine."


@both_ways
def test_a_bad_call_comes_back_as_a_tool_error(rig, how):
    qa = rig()
    calls = [("why", {"target": "rat"}), ("why", {}), ("why", {"self": 1, "config": 2})]
    result = qa.run("Why?", *calls, ("why", {"target": RATE}), "Done.", how=how)
    answers = [m for m in result["messages"] if m.type == "tool"]
    assert [m.status for m in answers] == ["error", "error", "error", "success"]
    assert "Did you mean" in answers[0].text
    assert "target (required)" in answers[1].text


@both_ways
@pytest.mark.parametrize("harm", ["settings", "memory", "repository", "closed"])
def test_no_failure_ends_the_run(shop, rig, how, harm, caplog):
    qa = rig()
    qa.cg.lifecycle.synthesize_rules()
    if harm == "settings":
        shop.write({"codegraph.toml": "[agents"})
    elif harm == "memory":
        shop.write({".git/codegraph/memory.db": "no database" * 500})
    elif harm == "repository":
        shutil.rmtree(shop.root / ".git")
    else:
        qa.cg.close()
    result = qa.run("Fix it.", ("why", {"target": RATE}), BECAUSE, how=how, system_prompt="Mine.")
    assert (result["messages"][-1].text, result["codegraph_trace"]) == (BECAUSE, None)
    assert result["messages"][2].status == "error"
    assert qa.prompts[0].startswith("Mine.")
    assert "may not be recorded" in caplog.text


@pytest.mark.both_stores
def test_runs_that_fail_to_be_recorded_are_stored_once_later(rig, monkeypatch, caplog):
    record_run, tries, is_back = runs.record_run, threading.Semaphore(0), threading.Event()

    def lose_the_answer(*given):
        recorded = record_run(*given)
        if not is_back.is_set():
            raise OSError("The answer was lost")
        tries.release()
        return recorded

    monkeypatch.setattr(runs, "record_run", lose_the_answer)
    qa = rig()
    assert qa.run("Fix it.", edit(), BECAUSE)["codegraph_trace"] is None
    is_back.set()
    assert tries.acquire(timeout=PATIENCE)
    qa.cg.close()
    events = qa.repo.as_agent("qa").log().events
    assert sorted(event.action for event in events) == ["capture", "run"]
    assert "could not be recorded" not in caplog.text


@pytest.mark.on_server
@pytest.mark.parametrize("comes_back", [True, False])
def test_with_a_refused_token_runs_go_on_and_wait(rig, shop, monkeypatch, caplog, comes_back):
    monkeypatch.setattr(backlog, "MAX_RUNS", 2)
    token = digest(shop.tokens["qa"])
    shop.store.sql(f"UPDATE tokens SET hash = 'x{token}' WHERE hash = '{token}'")
    qa = rig()
    assert "starts without memory" in caplog.text
    for word in ("One", "Two", "Three"):
        qa.run("Count.", word)
    assert "this run is lost, since 2 others wait" in caplog.text
    if not comes_back:
        qa.cg.close()
    shop.store.sql(f"UPDATE tokens SET hash = '{token}' WHERE hash = 'x{token}'")
    qa.cg.close()
    assert [event.summary for event in qa.runs()] == ["Two", "One"] * comes_back
    assert ("2 runs could not be recorded: " in caplog.text) != comes_back


@pytest.mark.slow
def test_a_program_that_exits_without_closing_tries_its_runs_again(shop):
    script = """if True:
        import os
        from codegraph.agents.middleware.run_state import new_run
        from codegraph.langchain import ContextGraphConfig, create_context_graph

        (middleware,) = create_context_graph(ContextGraphConfig(agent="qa")).middleware
        os.mkdir(".git/codegraph/memory.db")
        run = new_run("late", 0, None, None, is_private=False)
        middleware.after_agent({"messages": [], "codegraph_run": run}, None)
        os.rmdir(".git/codegraph/memory.db")
    """
    (shop.root / ".git/codegraph").mkdir(exist_ok=True)
    done = subprocess.run([sys.executable, "-c", script], cwd=shop.root, capture_output=True)
    assert b"may not be recorded yet" in done.stderr
    assert [event.session for event in shop.as_agent("qa").log().events] == ["late"]


@both_ways
def test_a_model_call_does_not_wait_for_ever(rig, how, monkeypatch, caplog):
    release = threading.Event()
    monkeypatch.setattr(runs, "build_task_context", lambda *_: release.wait(PATIENCE))
    qa = rig(timeout=0.05)
    assert qa.prompt("Hello", how=how, system_prompt="Mine.") == "Mine."
    assert "no context (TimeoutError)" in caplog.text
    release.set()
    qa.cg.close()
    assert [event.query for event in qa.runs()] == ["Hello"]


async def test_the_loop_goes_on_while_codegraph_works(rig, monkeypatch):
    loop, answered = asyncio.get_running_loop(), []

    def needing_the_loop(work):
        def wrapped(*given):
            answered.append(asyncio.run_coroutine_threadsafe(asyncio.sleep(0), loop).result(10))
            return work(*given)

        return wrapped

    for owner, name in (
        (runs, "build_task_context"),
        (runs, "record_run"),
        (Workspace, "why"),
        (Workspace, "evolve"),
    ):
        monkeypatch.setattr(owner, name, needing_the_loop(getattr(owner, name)))
    qa = rig(observer=Model(answer=needing_the_loop(lambda _: "{}")))
    await qa.agent(scripted(("why", {"target": RATE}), "Done.")).ainvoke(asking("Why?"))
    assert await qa.cg.lifecycle.asynthesize_rules() == []
    assert len(answered) == 6


@both_ways
def test_runs_that_overlap_do_not_mix(make, how):
    names = ["apple", "birch", "cedar"]
    repo = make({f"{name}.py": f"def {name}():\n    return 1\n" for name in names})
    known = {name: repo.record(f"About {name}", f"{name}.py").id for name in names}
    qa, together = Rig(repo), threading.Barrier(len(names), timeout=PATIENCE)

    def answer(messages):
        together.wait()
        name = names[int(messages[1].text)]
        return [
            ("why", {"target": f"{name}.py"}),
            ("create_entity", {"label": "Tree", "properties": {"name": name}, "reason": "Seen"}),
            edit(f"{name}.py", "1", "2"),
            f"I doubled it because {name} grows.",
        ][len(messages) // 2 - 1]

    agent, inputs = qa.agent(Model(answer=answer)), [asking(str(n)) for n in range(len(names))]

    async def at_once():
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(10))
        return await asyncio.gather(*map(agent.ainvoke, inputs))

    with qa.cg, ThreadPoolExecutor(len(names)) as pool:
        results = asyncio.run(at_once()) if how == "async" else list(pool.map(agent.invoke, inputs))
    events = sorted(qa.runs(), key=lambda event: event.query)
    for name, result, event in zip(names, results, events, strict=True):
        trace = qa.trace(result)
        assert (trace.justification, [a.path for a in trace.anchors]) == (
            f"{name} grows",
            [f"{name}.py"],
        )
        assert (event.targets, event.retrieved) == ((f"{name}.py",), (known[name],))
        session = repo.workspace.log(session=event.session).events
        assert [each.summary for each in session][2:] == [f"Tree {name}"]


def test_a_thread_is_one_conversation_and_survives_an_interrupt(shop, rig):
    saver, thread = InMemorySaver(), {"configurable": {"thread_id": "chat-1"}}
    model = scripted(edit(), BECAUSE, "You are welcome.")

    def agent():
        approval = HumanInTheLoopMiddleware({"edit_file": True})
        return rig().agent(model, approval, checkpointer=saver)

    assert "__interrupt__" in agent().invoke(asking("Fix the phones."), thread)
    assert agent().invoke(Command(resume={"decisions": [{"type": "approve"}]}), thread)[
        "codegraph_trace"
    ]
    assert agent().invoke(asking("Thanks."), thread)["codegraph_trace"] is None
    assert REASON in model.prompts[-1]
    assert [(e.session, e.query, e.targets) for e in rig().runs()] == [
        ("chat-1", "Thanks.", ()),
        ("chat-1", "Fix the phones.", ("shop/tax.py",)),
    ]


def test_what_is_summarised_away_is_kept_and_what_is_redacted_is_not(shop, rig):
    qa, read = rig(), ("read_file", {"path": "shop/cart.py"})
    summary = SummarizationMiddleware(
        Model(answer=lambda _: "So far."), trigger=("messages", 5), keep=("messages", 2)
    )
    agent = qa.agent(scripted(edit(), read, read, BECAUSE), PIIMiddleware("email"), summary)
    result = agent.invoke(asking("Fix it for buyer@example.com, with token=abc123456789"))
    assert "So far." in result["messages"][0].text
    assert [anchor.id for anchor in qa.trace(result).anchors] == [RATE]
    assert qa.runs()[0].query == "Fix it for [REDACTED_EMAIL], with token=[redacted]"
    assert "abc123" not in shop.workspace.export_memory()


@pytest.mark.parametrize(
    ("said", "action", "why", "constraints"),
    [
        ("Done.", "Used edit_file", None, []),
        ("I renamed the helper. Shall I go on because of it?", "I renamed the helper.", None, []),
        ("Since it is slow, I cached it.", "I cached it", "it is slow", []),
        ("I left it as it is because tools parse it.", "I left it as it is", "tools parse it", []),
        ("I left them as they were.", "I left them as they were.", None, []),
        ("I cached it as it is slow.", "I cached it", "it is slow", []),
        ("- **Added** a lock to avoid a race.", "Added a lock", "to avoid a race", []),
        ("Safari cannot parse it. I split it instead.", None, None, ["blocker", "pivot"]),
        ("I wrote this:\n```\nx = 1  # because\n```", "I wrote this:", None, []),
    ],
)
def test_the_heuristics_never_invent_a_reason(said, action, why, constraints):
    decision = extract_decision(
        Transcript("Fix it.", said, [said], ["sh: no such file"], ["edit_file"]), None
    )
    assert (decision.action, decision.justification) == (action or decision.action, why)
    assert [each.type for each in decision.constraints] == constraints


def test_what_makes_no_trace(shop, rig):
    qa, known = rig(), shop.record(REASON, RATE)
    recording = ("record_decision", {"intent": "a", "action": "b", "justification": "c"})
    assert qa.run("Hello", "Hello to you too.")["codegraph_trace"] is None
    assert qa.run("Why is shop/tax.py so?", BECAUSE)["codegraph_trace"] is None
    assert qa.run("Fix it.", edit(), recording, BECAUSE)["codegraph_trace"] is None
    assert [trace.id for trace in shop.traces(RATE)] == [known.id]
    assert len(qa.runs()) == 3


def test_a_correction_becomes_a_candidate(shop, rig):
    rig().run("No. Never use `eval` in this project.")
    (rule,) = shop.workspace.rules(all=True).rules
    assert (rule.forbid, rule.status, rule.agent) == ("eval", "candidate", "qa")


def test_the_observer_words_the_trace_as_far_as_the_run_bears_out(rig):
    observed = {
        "intent": "Make phones pay the tax",
        "action": "Upper-cased the country",
        "justification": "The app sends lower-case codes",
        "constraints": [{"type": "permission", "text": "Approved by the legal department"}],
        "concepts": ["Country codes"],
    }
    qa = rig(observer=scripted(json.dumps(observed)))
    answer = "The app sends lower-case codes. I upper-cased the country."
    trace = qa.trace(qa.run("Phones pay no tax.", edit(), answer))
    assert (trace.intent, trace.action, trace.justification) == tuple(observed.values())[:3]
    assert (trace.constraints, trace.concepts) == ((), ("country codes",))


@pytest.mark.parametrize("fault", ["slow", "raises", "no json", "invents"])
def test_the_heuristics_serve_where_the_observer_fails(rig, fault):
    release = threading.Event()
    answer = {
        "slow": lambda _: str(release.wait(PATIENCE)),
        "raises": lambda _: 1 / 0,
        "no json": lambda _: "Gladly!",
        "invents": lambda _: '{"intent": "Fix phones", "justification": "Auditors demand it"}',
    }[fault]
    qa = rig(observer=Model(answer=answer), observer_timeout=0.05 if fault == "slow" else PATIENCE)
    assert qa.trace(qa.run("Fix the phones.", edit(), BECAUSE)).justification == REASON
    release.set()


def test_the_observers_words_stay_out_of_the_agents_stream(rig):
    agent = rig(observer=scripted('{"intent": "Fix it"}')).agent(scripted(BECAUSE))
    assert [m.text for m, _ in agent.stream(asking("Fix it."), stream_mode="messages")] == [BECAUSE]


class Topics(Embeddings):
    def __init__(self):
        self.texts = []

    def embed_documents(self, texts):
        return list(map(self.embed_query, texts))

    def embed_query(self, text):
        self.texts.append(text)
        return [float(any(w in text for w in topic)) for topic in (("Safari", "iPhone"), ["tax"])]


def test_the_embedding_provider_finds_by_meaning(shop, rig, caplog):
    shop.record("Safari misreads dashes", TOTAL)
    shop.record("Neither topic", TOTAL)
    shop.record("Safari has a secret hole", TOTAL, visible_to=["security"])
    assert "Safari" not in rig().prompt("iPhone trouble")
    provider = Topics()
    qa = rig(embedding=EmbeddingConfig(provider=provider, dimensions=2))
    result = qa.run("iPhone trouble", ("read_context", {"task": "iPhone trouble"}), "Done.")
    assert "Safari misreads" in qa.prompts[0]
    assert "Safari misreads" in result["messages"][2].text
    assert (len(provider.texts), "secret" in repr(provider.texts)) == (3, False)
    assert "Safari" not in qa.prompt("Something else")
    assert not caplog.messages

    assert "Safari" in rig(embedding=EmbeddingConfig(Topics(), 3)).prompt("Why dashes?")
    assert "gives 2 dimensions, and `dimensions` is 3" in caplog.text


def test_the_lifecycle_reports_each_change_once(shop, rig):
    lifecycle = rig().cg.lifecycle
    reasons = ["Cents must be whole", "Monaco pays as France", "Floats are fine"]
    *good, bad = (shop.record(why, RATE, agent="qa", concepts=["tax"]).id for why in reasons)
    assert lifecycle.validate_trace(bad, success=False).confidence == 0.35
    for trace in (*good, bad):
        for evidence in ("one", "two"):
            lifecycle.validate_trace(trace, success=trace != bad, evidence=evidence)
    assert sorted(lifecycle.synthesize_rules()) == sorted(good)
    assert (lifecycle.prune_failures(), lifecycle.synthesize_skills()) == ([bad], ["tax"])
    assert (lifecycle.synthesize_rules(), lifecycle.prune_failures()) == ([], [])
    assert "AVOID" in rig().prompt("Change shop/tax.py")
    with pytest.raises(UserError, match="Nothing has the id"):
        lifecycle.validate_trace("t-0", success=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tenant": "other"}, "tenant is 'acme'"),
        ({"tenant": "acme", "project": "other"}, "project is 'shop'"),
        ({"agent": "team"}, "stands for people"),
        ({"agent": "teem"}, "Did you mean"),
        ({"context_sharing": "private"}, "must be one of"),
        ({"budget": -1}, "budget is"),
        ({"timeout": 0}, "timeout is"),
        ({"observer": "a-name"}, "chat model"),
        ({"embedding": Topics()}, "EmbeddingConfig"),
    ],
)
def test_wrong_options_are_refused_at_once(rig, options, message):
    rig(tenant="acme")
    rig(tenant="acme", project="shop")
    with pytest.raises(UserError, match=message):
        rig(**options)


def test_what_an_isolated_run_writes_stays_its_own(shop, rig):
    mapping = ("create_entity", {"label": "Risk", "properties": {"name": "X"}, "reason": "Y"})
    rig(context_sharing="isolated").run("Never use `eval`.", edit(), mapping, BECAUSE)
    assert shop.as_agent("other").export_memory() == shop.workspace.export_memory() == ""
    assert len(shop.traces(RATE, "qa")) == 1


def test_a_conversation_that_was_told_something_restricted_is_not_published(shop, rig):
    shop.record("A buyer could forge the country", RATE, agent="security", visible_to=["qa"])
    model = scripted("A buyer could forge it.", "As I said, forging.")
    agent = rig().agent(model, checkpointer=InMemorySaver())
    for query in ("Is shop/tax.py safe?", "Pardon?"):
        agent.invoke(asking(query), {"configurable": {"thread_id": "1"}})
    said = {"intent": "a", "action": "b", "justification": "c", "visible_to": ["qa"]}
    rig(agent="docs").run("Note it.", ("record_decision", said), "Noted the forgery.")
    assert len(rig().runs()) == 2
    assert shop.as_agent("other").export_memory() == ""


@pytest.mark.parametrize("told", ["decision", "link", "earlier run"])
def test_each_part_of_the_context_is_watched_for_what_is_restricted(shop, rig, told):
    query = "Is shop/stars.py safe?"
    if told == "earlier run":
        rig(context_sharing="isolated").run(
            query, ("read_file", {"path": "shop/stars.py"}), "Forged"
        )
    else:
        trace = shop.as_agent("ada").record(
            intent="Forged", action="a", justification="b", visible_to=["qa"]
        )
    if told == "link":
        shop.as_agent("ada").link("shop/stars.py", "SUFFERS", trace.id, reason="Forged")
    qa = rig()
    qa.run("What did ada do?" if told == "decision" else query, "It can be forged.")
    assert "Forged" in qa.prompts[0]
    assert shop.as_agent("other").export_memory() == ""


def test_a_restricted_link_that_a_tool_lists_keeps_the_run_private(shop, rig):
    ada = shop.as_agent("ada")
    trace = ada.record(intent="Unrelated", action="a", justification="b", visible_to=["qa"])
    ada.link("shop/stars.py", "SUFFERS", trace.id, reason="Forged")
    qa = rig()
    qa.run("Hello?", ("query_relationships", {"target": "shop/stars.py"}), "It can be forged.")
    assert "Forged" not in qa.prompts[0]
    assert shop.as_agent("other").export_memory() == ""


@pytest.mark.parametrize("is_restricted", [True, False])
@pytest.mark.parametrize(
    "call",
    [
        ("load_skill", {"name": "tax"}),
        ("query_graph", {"query": "MATCH (t:Trace) RETURN upper(t.name)"}),
    ],
    ids=["skill", "cypher"],
)
def test_an_answer_without_ids_is_watched_too(shop, rig, call, is_restricted):
    audience = ["qa"] if is_restricted else None
    for why in ("Buyers forge it", "Sellers forge it"):
        trace = shop.record(why, RATE, agent="qa", visible_to=audience, concepts=["tax"])
        for evidence in ("one", "two"):
            shop.as_agent("qa").validate(trace.id, success=True, evidence=evidence)
    shop.as_agent("qa").evolve()
    result = rig(budget=0).run("Hello?", call, "It can be forged.")
    assert result["messages"][2].status == "success"
    assert ("forged" in shop.as_agent("other").export_memory()) != is_restricted


def test_the_users_message_stays_with_its_agent(shop, rig):
    qa = rig()
    result = qa.run("Prepare the Zebra merger", edit(), BECAUSE)
    assert qa.trace(result).intent == qa.runs()[0].query == "Prepare the Zebra merger"
    told = rig(agent="docs").prompt("What did qa do in shop/tax.py?")
    assert REASON in told
    assert "Zebra" not in told + shop.as_agent("docs").export_memory()


@pytest.mark.parametrize("how", ["exception", "not recorded", "no checkpointer", "only context"])
def test_what_an_earlier_turn_was_told_guards_the_next(shop, rig, how, monkeypatch):
    shop.record("A buyer could forge the country", RATE, agent="security", visible_to=["qa"])
    thread, asked = {"configurable": {"thread_id": "1"}}, ("why", {"target": RATE})
    qa, saver = rig(budget=6000 * (how in ("not recorded", "only context"))), InMemorySaver()
    earlier = []
    if how == "exception":
        failing = Model(answer=lambda messages: asked if len(messages) == 1 else 1 / 0)
        with pytest.raises(ZeroDivisionError):
            qa.agent(failing, checkpointer=saver).invoke(asking("Is it safe?"), thread)
    elif how == "not recorded":
        with monkeypatch.context() as patch:
            patch.setattr(runs, "record_run", lambda *_: 1 / 0)
            qa.agent(scripted("No."), checkpointer=saver).invoke(asking("See shop/tax.py"), thread)
    elif how == "only context":
        earlier = qa.run("See shop/tax.py", "No.")["messages"]
    else:
        earlier = qa.run("Is it safe?", asked, "No.")["messages"]
    agent = rig(budget=0).agent(scripted("It can be forged."), checkpointer=saver)
    agent.invoke({"messages": [*earlier, *asking("Pardon?")["messages"]]}, thread)
    assert qa.runs()[0].summary == "It can be forged."
    assert shop.as_agent("other").export_memory() == ""


OTHERS = ["ada", "bob"]
modes = st.sampled_from(["shared", "shared", "selective", "isolated"])
lists = st.lists(st.sampled_from(OTHERS), unique=True)
READS = [
    *(("impact", {"targets": [RATE]}), ("why", {"target": RATE}), ("check_change", {})),
    *(("read_context", {"task": "what did ada do?"}), ("query_relationships", {"target": RATE})),
    *(("inspect_schema", {}), ("find_entities", {}), ("list_skills", {})),
    *(("read_code", {"target": RATE}), ("read_context", {"task": "the tax rate"})),
    *(("query_graph", {"query": "MATCH (n) RETURN n.id"}), ("load_skill", {"name": "tax"})),
]


def test_the_property_covers_every_tool_that_reads():
    assert {name for name, _ in READS} == {each.name for each in TOOLS if each.is_read_only}


@pytest.mark.slow
@settings(max_examples=5)
@given(
    written=st.tuples(modes, lists),
    asked=st.tuples(st.none() | modes, st.none() | lists),
    others=st.tuples(modes, modes),
    has_embedding=st.booleans(),
)
def test_hidden_items_change_nothing_that_a_model_gets(
    make, store, written, asked, others, has_embedding
):
    repo = make(SHOP)
    policy = '[agents.qa]\nsharing = "{}"\nallowed_agents = {}\n'.format(*written)
    repo.commit("Set the policy", {"codegraph.toml": policy})
    sharing = dict(zip(OTHERS, others, strict=True)) | {"team": "shared"}

    def is_seen(owner):
        """The documented rule, with the settings and the options both applying."""
        limits = [written[1]] * (written[0] == "selective")
        limits += [asked[1]] if asked[1] is not None else []
        limits += [written[1]] * (asked == ("selective", None))
        is_allowed = owner == "team" or all(owner in each for each in limits)
        return is_allowed and "isolated" not in (written[0], asked[0], sharing[owner])

    def write(owner):
        workspace = repo.as_agent(owner)
        if owner != "team":
            other = Rig(repo, agent=owner, context_sharing=sharing[owner])
            with other.cg:
                other.run("Never use `eval` in shop/tax.py", f"I left it because {owner} says tax.")
        for why in ("Cents must be whole", "Monaco pays as France"):
            trace = repo.record(f"{why}, says {owner}", RATE, agent=owner, concepts=["tax"])
            for evidence in ("one", "two"):
                workspace.validate(trace.id, success=True, evidence=evidence)
        workspace.correct(f"Use is, says {owner}.", language="py", pattern="$A == None")
        workspace.correct(f"Rates need it, says {owner}.", calls="rate", require=owner)
        risk = workspace.add_entity("Risk", f"Tax of {owner}")
        workspace.link(RATE, "IMPACTS", risk.id, reason="It may")
        workspace.evolve()

    def output():
        embedding = EmbeddingConfig(Topics(), 2) if has_embedding else None
        qa = Rig(repo, context_sharing=asked[0], allowed_agents=asked[1], embedding=embedding)
        calls = [{"name": name, "args": args, "id": name} for name, args in READS]
        with qa.cg:
            result = qa.run("Change the tax.", AIMessage("", tool_calls=calls), BECAUSE)
        answers = [(m.text, getattr(m, "artifact", None)) for m in result["messages"]]
        return qa.prompts, answers, qa.runs()[0].retrieved, bool(result["codegraph_trace"])

    isolated = (f'[agents.{n}]\nsharing = "isolated"\n' for n in OTHERS if sharing[n] == "isolated")
    repo.commit("Isolate", {"codegraph.toml": policy + "".join(isolated)})
    for owner in filter(is_seen, sharing):
        write(owner)
    visible = store.everything(repo).count("\n")
    for owner in sharing:
        if not is_seen(owner):
            write(owner)
    repo.record("A secret about tax", RATE, agent="ada", visible_to=["bob"])

    with_hidden = output()
    assert all((f"says {owner}" in repr(with_hidden)) <= is_seen(owner) for owner in sharing)
    assert all((f"Tax of {owner}" in repr(with_hidden)) == is_seen(owner) for owner in sharing)
    store.keep_only_first(repo, visible)
    assert output() == with_hidden


@pytest.mark.on_server
def test_on_a_server_the_token_must_fit_the_tenant_and_the_project(rig, shop):
    tenant, project = shop.project
    for wrong in ({"tenant": "another"}, {"project": "another"}, {"agent": "nobody"}):
        with pytest.raises(UserError, match="token"):
            rig(**wrong)
    shop.record("Set by the ministry", RATE, agent="architect")
    qa = rig(tenant=tenant, project=project)
    trace = qa.trace(qa.run("Change shop/tax.py", edit(), BECAUSE))
    assert "Set by the ministry" in qa.prompts[0]
    assert trace.id in [each.id for each in shop.traces(RATE, "architect")]
    narrowed = rig(context_sharing="isolated")
    assert "Set by the ministry" not in narrowed.prompt("Change shop/tax.py")
    assert not (shop.root / ".git/codegraph/memory.db").exists()
