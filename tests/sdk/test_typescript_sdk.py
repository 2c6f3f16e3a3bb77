"""The TypeScript SDK, installed from `npm pack`, in real `createAgent` loops with scripted models.

Starting a local codegraph is most of the cost, so each test asks much of one.
"""

import json
import os
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from codegraph import __version__
from codegraph.agents.tools.catalogue import TOOLS
from support.cluster import free_port
from support.langchain_agent import Rig
from support.shop import RATE, TOTAL
from support.typescript_sdk import (
    CODEGRAPH,
    KNOWN_TOOLS,
    SOURCES,
    Node,
    has_build_tools,
    install_in,
    known_tools,
)

pytestmark = pytest.mark.slow
needs_signals = pytest.mark.skipif(os.name == "nt", reason="It uses sh and signals.")

REASON = "the app sends lower-case codes"
BECAUSE = f"I upper-cased the country because {REASON}."
EDIT = ["edit_file", {"path": "shop/tax.py", "old": "country ==", "text": "country.upper() =="}]


@pytest.fixture(scope="session")
def app(tmp_path_factory):
    if not has_build_tools():
        lacking = "Node or the SDK's packages are not installed. scripts/test gets the packages."
        (pytest.fail if os.environ.get("CI") else pytest.skip)(lacking)
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with closing(sqlite3.connect(shared / "app.lock", timeout=600)) as lock:
        lock.execute("BEGIN EXCLUSIVE")  # The first worker installs it for all.
        if not (shared / "app/agent.mjs").exists():
            install_in(shared / "app")
    return shared / "app"


@pytest.fixture(scope="session")
def node(app):
    with Node(app) as running:
        yield running


def config_of(repo, agent="qa"):
    """With a team server, the agent has only a token. Otherwise it has a local codegraph."""
    config = {"agent": agent, "repository": str(repo.root)}
    if hasattr(repo, "tokens"):
        return config | {"server": {"url": repo.store.url, "token": repo.tokens[agent]}}
    return config | {"command": CODEGRAPH}


def runs_of(repo, agent="qa"):
    return [event for event in repo.as_agent(agent).log().events if event.action == "run"]


def noting_pid(file):
    """Return a command that starts codegraph, and writes its process id to the file."""
    return ["sh", "-c", 'echo $$ > "$0"; exec "$@"', str(file), *CODEGRAPH]


@pytest.mark.both_stores
def test_an_agent_gets_context_is_recorded_and_evolves_its_memory(node, shop):
    is_local = not hasattr(shop, "tokens")
    monaco = shop.record("Monaco has no law of its own", RATE)
    reasons = ["Cents must be whole", "Prices come net", "Floats are fine"]
    *good, bad = (shop.record(why, TOTAL, agent="qa", concepts=["cart"]).id for why in reasons)
    entity = {
        "label": "Risk",
        "properties": [{"key": "name", "value": "Forgery"}],
        "reason": "Seen",
    }
    steps = [
        ["why", {"jsonrpc": "2.0"}],
        ["edit_file", {"path": "missing"}],
        [EDIT[0], EDIT[1] | {"path": str(shop.root / "shop/tax.py")}],
        ["read_context", {"task": None, "targets": RATE}],
        ["create_entity", entity],
        BECAUSE,
    ]
    script = """
        const qa = await open({ ...config, domain: "Billing", baseSystemPrompt: "Be brief." });
        const run = await qa.run(query, steps, { systemPrompt: "Mine." });
        const { lifecycle } = qa, votes = [];
        for (const id of [...good, bad]) for (const evidence of ["one", "two"]) {
            votes.push(await lifecycle.validateTrace(id, { success: id !== bad, evidence }));
        }
        const evolve = () => Promise.all(
            [lifecycle.synthesizeRules(), lifecycle.pruneFailures(), lifecycle.synthesizeSkills()]);
        return {
            run,
            schemas: Object.fromEntries(qa.tools.map((tool) => [tool.name, tool.schema])),
            confidence: votes.at(-1).confidence,
            evolved: [await evolve(), await evolve()],
            unknown: await failureOf(lifecycle.validateTrace("t-0", { success: true })),
            skill: await qa.tools.at(-1).invoke({ name: "cart" }),
        };
    """
    query = "Zebra phones underpay \0\ud800, with token=abc123456789. Never use `eval`."
    got = node(script, config=config_of(shop), query=query, steps=steps, good=good, bad=bad)

    run = got["run"]
    assert (run["errors"], run["keys"]) == ([], ["codegraphTrace", "messages"])
    assert all(p.startswith("Mine.\n\nBe brief.\n\nYour domain: Billing") for p in run["prompts"])
    # Until a file is named, the server has only the newest traces to give.
    has_monaco = [not is_local] * 3 + [True] * 3
    assert ["Monaco" in prompt for prompt in run["prompts"]] == has_monaco
    assert [status for status, _ in run["tools"]] == ["error"] * 2 + ["success"] * 3
    assert "target (required)" in run["tools"][0][1]
    assert "Monaco" in run["tools"][3][1]

    trace, (event,) = shop.as_agent("qa").show(run["trace"]), runs_of(shop)
    assert (trace.agent, trace.justification, trace.concepts) == ("qa", REASON, ("billing",))
    assert [anchor.id for anchor in trace.anchors] == [RATE if is_local else "shop/tax.py"]
    assert (event.summary, monaco.id in event.retrieved) == (BECAUSE, True)
    session = shop.as_agent("qa").log(session=event.session).events
    assert "Risk Forgery" in [each.summary for each in session]
    rules = shop.workspace.rules(all=True).rules
    assert [rule.status for rule in rules if rule.forbid == "eval"] == ["candidate"] * is_local
    stored = shop.store.everything(shop)
    assert ("Zebra" in stored, "abc123" in stored) == (is_local, False)

    assert ("impact" in got["schemas"], "why" in got["schemas"]) == (is_local, True)
    assert not is_local or list(got["schemas"]) == [tool.name for tool in TOOLS]
    assert all(each["required"] == list(each["properties"]) for each in got["schemas"].values())
    (promoted, *rest), again = got["evolved"]
    assert (sorted(promoted), rest, again) == (sorted(good), [[bad], ["cart"]], [[], [], ["cart"]])
    assert got["confidence"] == 0.2
    assert got["unknown"].startswith("CodegraphError: Nothing has the id")
    assert "Cents must be whole" in got["skill"]


@pytest.mark.both_stores
def test_a_typescript_and_a_python_agent_learn_from_each_other_and_a_third_does_not(node, shop):
    allowed = {"qa": ["architect"], "architect": ["qa"], "other": []}
    policy = '[agents.{}]\nsharing = "selective"\nallowed_agents = {}\n'
    shop.store.set_policy(shop, "".join(policy.format(*each) for each in allowed.items()))
    shop.record("The key is under the mat", RATE, agent="security")
    architect = Rig(shop, agent="architect")
    with architect.cg:
        edit = ("edit_file", {"path": "shop/tax.py", "old": "0.1", "new": "0.15"})
        architect.run("Fix it.", edit, "I raised the rate because the ministry ordered it.")
        script = "return (await open(config)).run('Fix shop/tax.py', steps)"
        qa = node(script, config=config_of(shop), steps=[EDIT, BECAUSE])
        assert "the ministry ordered it" in qa["prompts"][0]
        assert "under the mat" not in repr(qa)
        assert REASON in architect.prompt("Look at shop/tax.py")

    # Its own options cannot widen the policy.
    config = config_of(shop, "other") | {"allowedAgents": ["qa", "architect"]}
    other = node(script, config=config, steps=[["why", {"target": RATE}], "Done."])
    assert (other["errors"], other["tools"][0][0]) == ([], "success")
    assert not any(words in repr(other) for words in (REASON, "ministry", "under the mat"))


@pytest.mark.both_stores
def test_runs_that_overlap_do_not_mix_and_only_the_one_told_a_secret_is_private(node, make):
    names = ["apple", "birch", "cedar"]
    repo = make({f"{name}.py": f"def {name}():\n    return 1\n" for name in names})
    known = {
        name: repo.record(f"About {name}", f"{name}.py", visible_to=audience).id
        for name, audience in zip(names, (None, None, ["qa"]), strict=True)
    }
    script = """
        const qa = await open({ ...config, budget: 0 }), waiting = [];
        const model = new Model(async (messages) => {
            await new Promise((go) => waiting.push(go) === 3 && waiting.splice(0).map((f) => f()));
            const name = names[messages[0].text];
            return [
                ["why", { target: `${name}.py` }],
                ["edit_file", { path: `${name}.py`, old: "1", text: "2" }],
                `I doubled it because ${name} grows.`,
                `You are welcome to ${name}.`,
            ][messages.filter((message) => message.type === "ai").length];
        });
        const interruptOn = { edit_file: true }, decisions = [{ type: "approve" }];
        const middleware = [langchain.humanInTheLoopMiddleware({ interruptOn })];
        const agent = qa.agent(model, { checkpointer: new MemorySaver(), middleware });
        const all = (input) => Promise.all(
            names.map((name, n) => agent.invoke(input(n), { configurable: { thread_id: name } })));
        await all((n) => asking(String(n)));
        const first = await all(() => new Command({ resume: { decisions } }));
        const second = await all(() => asking("Thanks."));
        return [...[first, second].map((turn) => turn.map((r) => r.codegraphTrace)), qa.errors];
    """
    traces, later, errors = node(script, config=config_of(repo), names=names)
    assert (later, errors) == ([None] * 3, [])
    for name, trace in zip(names, map(repo.as_agent("qa").show, traces), strict=True):
        assert (trace.justification, trace.anchors[0].path) == (f"{name} grows", f"{name}.py")
        assert [(e.targets, e.retrieved) for e in runs_of(repo) if e.session == name] == [
            ((), ()),
            ((f"{name}.py",), (known[name],)),
        ]
    assert sorted(event.session for event in runs_of(repo, "other")) == sorted(names[:2] * 2)
    assert "cedar" not in repo.as_agent("other").export_memory()


@pytest.mark.on_server
def test_the_server_keeps_what_the_options_or_a_restricted_context_make_private(node, shop):
    shop.record("A buyer could forge the country", RATE, agent="security", visible_to=["qa"])
    shop.record("Set by the ministry", TOTAL, agent="architect")
    script = """
        const [qa, alone, picky] = await Promise.all(
            [{}, { contextSharing: "isolated" }, { allowedAgents: ["security"] }]
                .map((options) => open({ ...config, ...options })));
        const isolated = await alone.run("See shop/cart.py", ["I left it because zebras bite."]);
        const reading = (path) => ["edit_file", { path, old: "", text: "" }];
        const steps = [reading("shop/cart.py"), reading("shop/tax.py"), "Done."];
        const selective = await picky.run("See them.", steps);
        const unrelated = await qa.run("Hello", ["Hello to you."]);

        // A structured response updates no state, and without a checkpointer none would last.
        const responseFormat = langchain.toolStrategy(
            { title: "verdict", type: "object", properties: { safe: { type: "boolean" } } });
        const model = scripted(steps[1], ["verdict", { safe: false }]);
        const first = await qa.agent(model, { responseFormat }).invoke(asking("Is it safe?"));
        const blind = await open({ ...config, budget: 0 });
        await blind.agent(scripted("It can be forged.")).invoke(asking("Pardon?", first.messages));
        return [isolated, selective, unrelated, first.structuredResponse];
    """
    isolated, selective, unrelated, verdict = node(script, config=config_of(shop))
    assert isolated["trace"]
    assert "ministry" not in repr([isolated, selective])
    assert "forge" in selective["prompts"][-1]
    assert (verdict, len(runs_of(shop))) == ({"safe": False}, 5)
    # A private run must not make all later ones private, by being in their first context.
    assert "ministry" in unrelated["prompts"][0]
    assert [event.summary for event in runs_of(shop, "other")] == ["Hello to you."]
    assert "zebras" not in shop.as_agent("other").export_memory()


@pytest.mark.on_server
def test_no_word_of_a_prompt_is_sent_to_the_server(node, shop):
    shop.record("Monaco has no law of its own", RATE)
    shop.record("Prices come net", TOTAL)
    script = """
        const [proxied, proxy] = await behindProxy(config);
        const qa = await open({ ...proxied, baseSystemPrompt: "Zebra", agentDescription: "Zebra" });
        const model = scripted(...steps, "You are welcome.");
        const agent = qa.agent(model, { systemPrompt: "Zebra", checkpointer: new MemorySaver() });
        const thread = { configurable: { thread_id: "one" } };
        const earlier = ["system", "developer"].map((role) => ({ role, content: "Zebra" }));
        await agent.invoke(asking("Never use `zebra`. See zebra/stripes.py", earlier), thread);
        await agent.invoke(asking([{ type: "text", text: "Zebra" }]), thread);
        return [proxy.requests, model.prompts, qa.errors];
    """
    steps = [
        [EDIT[0], EDIT[1] | {"notes": [{"request": "Zebra"}]}],
        ["write_interaction", {"summary": "Edited it", "query": "Zebra"}],
        BECAUSE,
    ]
    requests, prompts, errors = node(script, config=config_of(shop), steps=steps)
    assert (len(requests), errors) == (8, [])
    assert [each for each in requests if "zebra" in each.lower()] == []
    assert prompts[1].startswith("Zebra\n\nZebra\n\nYour role: Zebra\n\n")
    assert [("Monaco" in p, "come net" in p) for p in prompts[:2]] == [(True, True), (True, False)]
    assert [event.targets for event in runs_of(shop)] == [(), ("shop/tax.py",)]


@pytest.mark.on_server
def test_the_middleware_works_beside_others_and_leaves_the_programs_prompt_whole(node, shop):
    shop.record("Monaco has no law of its own", RATE)
    block = {"type": "text", "text": "Mine.", "cache_control": {"type": "ephemeral"}}
    script = """
        const qa = await open({ ...config, budget: 500 });
        const twice = langchain.createMiddleware({
            name: "twice",
            wrapModelCall: async (request, handler) => (await handler(request), handler(request)),
        });
        const model = new Model((messages) => JSON.stringify(messages[0].content));
        const systemPrompt = new SystemMessage({ content: [block] });
        const result = await qa.agent(model, { middleware: [twice], systemPrompt })
            .invoke(asking("See shop/tax.py"));
        return JSON.parse(result.messages.at(-1).text);
    """
    own, added = node(script, config=config_of(shop), block=block)
    assert own == block
    assert "Monaco" in added["text"]
    assert len(added["text"].strip()) <= 500


@needs_signals
def test_the_programs_models_serve_and_a_child_that_dies_loses_no_run(node, shop, tmp_path):
    shop.record("Safari misreads dashes", TOTAL)
    shop.record("Neither topic", TOTAL)
    observed = {"intent": "Fix the iPhone trouble", "justification": REASON}
    script = """
        const embedQuery = async (text) => [Number(/Safari|iPhone/.test(text)), 0.01];
        const embedDocuments = (texts) => Promise.all(texts.map(embedQuery));
        const embedding = { provider: { embedQuery, embedDocuments }, dimensions: 2 };
        const observer = scripted(JSON.stringify(observed));
        const qa = await open({ ...config, embedding, observer });
        const pid = Number(readFileSync(pidFile, "utf8"));
        const dieInTheNextCall = () => {
            process.kill(pid, "SIGSTOP");
            setTimeout(() => process.kill(pid, "SIGKILL"), 1000);
            return ["why", { target: "shop/tax.py" }];
        };
        const model = scripted(EDIT, dieInTheNextCall, BECAUSE), said = [];
        const input = asking("Fix the iPhone trouble, please.");
        const stream = await qa.agent(model).stream(input, { streamMode: "messages" });
        for await (const [message] of stream) said.push(message.text);
        return [model.prompts[0], said, qa.errors];
    """
    config = config_of(shop) | {"command": noting_pid(tmp_path / "pid"), "timeout": 120}
    values = {"observed": observed, "pidFile": str(tmp_path / "pid")}
    prompt, said, errors = node(script, config=config, EDIT=EDIT, BECAUSE=BECAUSE, **values)
    assert "Safari misreads" in prompt
    assert "Neither" not in prompt
    assert errors == ["the tool why failed: codegraph ended with SIGKILL."]
    assert list(filter(None, said)) == ["Edited.", "codegraph ended with SIGKILL.", BECAUSE]
    (trace,) = shop.traces(RATE, "qa")
    assert (trace.intent, trace.justification) == tuple(observed.values())


@pytest.mark.on_server
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("missing", 'The program "no-such-codegraph" was not found. Install'),
        ("broken", "codegraph ended with status 3. No module named codegraph"),
        ("token", "The token is unknown, or has been revoked."),
        ("no token", "The request has no token."),
        ("down", "did not answer (ECONNREFUSED)"),
        ("path", "gave HTTP 404"),
    ],
)
def test_a_failure_names_its_cause_and_the_run_goes_on(node, shop, fault, cause):
    shop.record("Monaco has no law of its own", RATE)
    config, before = config_of(shop), shop.store.everything(shop)
    server, crash = config["server"], "console.error('No module named codegraph'); process.exit(3)"
    config |= {
        "missing": {"server": None, "command": "no-such-codegraph"},
        "broken": {"server": None, "command": ["node", "-e", crash, "--"]},
        "token": {"server": server | {"token": "cgt_7161_wrong\n☃"}},
        "no token": {"server": {"url": server["url"]}},
        "down": {"server": server | {"url": f"http://127.0.0.1:{free_port()}"}},
        "path": {"server": server | {"url": f"{server['url']}/elsewhere"}},
    }[fault]
    script = """
        const qa = await open({ ...config, baseSystemPrompt: "Be brief." });
        const run = await qa.run("Fix shop/tax.py", steps, { systemPrompt: "Mine." });
        const lifecycle = await failureOf(qa.lifecycle.synthesizeRules());
        await qa.close();
        return [run, lifecycle, qa.errors, qa.tools.map((tool) => tool.name)];
    """
    run, lifecycle, (loss,), tools = node(script, config=config, steps=[EDIT, BECAUSE])
    assert (run["answer"], run["trace"]) == (BECAUSE, None)
    assert run["prompts"] == ["Mine.\n\nBe brief."] * 2
    assert [cause in each for each in (*run["errors"], lifecycle)] == [True] * 5, run["errors"]
    assert "may not be recorded yet" in run["errors"][-1]
    assert loss.startswith("1 run could not be recorded: ")
    assert cause in loss
    assert ("why" in tools, "impact" in tools) == (True, config["server"] is None)
    assert "cgt_" not in repr(run)
    assert shop.store.everything(shop) == before


@pytest.mark.on_server
@pytest.mark.parametrize("occasion", ["timer", "next run", "close"])
def test_runs_that_end_in_an_outage_are_recorded_once_when_it_is_over(node, shop, occasion):
    script = """
        const [proxied, proxy] = await behindProxy(config);
        proxy.fault = "down";
        const qa = await open({ ...proxied, budget: 0 }), traces = [];
        for (proxy.fault of ["no answer", "down"]) {
            traces.push((await qa.run("Fix it.", [`I left it because of ${proxy.fault}.`])).trace);
        }
        proxy.fault = null;
        if (occasion === "timer") while (proxy.answered < 2) await sleep(100);
        if (occasion === "next run") {
            await qa.run("Is it back?", [["why", { target: "shop/tax.py" }], "Yes."]);
            while (proxy.answered < 6) await sleep(100);
        }
        await qa.close();
        return [traces, qa.errors];
    """
    assert node(script, config=config_of(shop), occasion=occasion) == [[None, None], []]
    events = shop.as_agent("qa").log().events
    for action in ("run", "capture"):
        summaries = [e.summary for e in events if e.action == action and e.summary != "Yes."]
        assert len(summaries) == 2, summaries


@pytest.mark.on_server
def test_what_was_shown_during_an_outage_guards_the_run_after_it_is_trimmed_away(node, shop):
    shop.record("A buyer could forge the country", RATE, agent="security", visible_to=["qa"])
    script = """
        const qa = await open({ ...config, budget: 0 }), realFetch = fetch;
        const failOnce = async () => {
            globalThis.fetch = realFetch;
            throw new Error("Down");
        };
        const trim = langchain.createMiddleware({
            name: "trim",
            beforeModel: ({ messages }) => {
                if (messages.length === 3) globalThis.fetch = failOnce;
            },
            afterModel: ({ messages }) => messages.length !== 4 ? undefined
                : { messages: messages.slice(1, 3).map(({ id }) => new RemoveMessage({ id })) },
        });
        return qa.run("Is it safe?", steps, { middleware: [trim] });
    """
    run = node(script, config=config_of(shop), steps=[["why", {"target": RATE}], "It is forged."])
    assert (run["tools"], len(run["errors"])) == ([], 1)
    assert [event.summary for event in runs_of(shop)] == ["It is forged."]
    assert shop.as_agent("other").export_memory() == ""


@pytest.mark.on_server
def test_a_local_codegraph_with_a_refused_token_still_answers_about_code(node, shop, monkeypatch):
    monkeypatch.setenv("CODEGRAPH_SERVER", f"{shop.store.url},{shop.store.url}")
    monkeypatch.setenv("CODEGRAPH_TOKEN", "cgt_7161_wrong")
    config = {"repository": str(shop.root), "command": CODEGRAPH}
    steps = [["impact", {"targets": [RATE]}], BECAUSE]
    run = node("return (await open(config)).run('Fix it', steps)", config=config, steps=steps)
    assert (run["answer"], run["trace"]) == (BECAUSE, None)
    assert "shop/cart.py" in run["tools"][0][1]
    assert "token" in run["errors"][0]
    assert "token" in run["errors"][-1]


@pytest.mark.on_server
def test_wrong_options_are_refused_at_once(node, shop):
    config = config_of(shop)
    wrong = {
        "no option 'allowed_agent'": {"allowedAgent": ["ada"]},
        "context_sharing": {"contextSharing": "private"},
        "allowed_agents": {"allowedAgents": 7},
        "budget is -1": {"budget": -1},
        "timeout is 0": {"timeout": 0},
        "chat model": {"observer": "a-name"},
        "provider": {"embedding": {"dimensions": 2}},
        "and not for 'another'": {"tenant": "another"},
        "stands for people": config_of(shop, "team"),
        "server.url": {"server": {"url": "localhost:1", "token": ""}},
    }
    script = """
        const all = [...wrong, { observer: scripted() }];
        return Promise.all(all.map((each) => failureOf(open({ ...config, ...each }))));
    """
    messages = node(script, config=config, wrong=list(wrong.values()))
    for expected, message in zip([*wrong, "need a local codegraph"], messages, strict=True):
        assert expected in message


def has_ended(pid):
    """Wait for a process that is not our child. One that nobody has reaped counts as ended."""
    for _ in range(600):
        state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True)
        if state.stdout.strip()[:1] in ("", "Z"):
            return True
        time.sleep(0.1)
    return False


@needs_signals
def test_a_child_that_hangs_is_replaced_and_its_run_is_recorded(node, shop, tmp_path):
    config = config_of(shop) | {"command": noting_pid(tmp_path / "pid"), "timeout": 2}
    script = """
        const qa = await open({ ...config, budget: 0 }), pid = readFileSync(pidFile, "utf8").trim();
        return [pid, await qa.run("Fix it.", [() => (process.kill(pid, "SIGSTOP"), BECAUSE)])];
    """
    pid, run = node(script, config=config, pidFile=str(tmp_path / "pid"), BECAUSE=BECAUSE)
    assert "recorded yet: codegraph gave no answer in 7 seconds, and was ended." in run["errors"][0]
    assert has_ended(pid)
    assert [(event.query, event.summary) for event in runs_of(shop)] == [("Fix it.", BECAUSE)]


@needs_signals
@pytest.mark.parametrize("ending", ["late write", "killed"])
def test_no_child_keeps_a_commonjs_program_alive_or_outlives_it(app, shop, tmp_path, ending):
    config = config_of(shop) | {"command": noting_pid(tmp_path / "pid"), "timeout": 0.001}
    decision = {"intent": "a", "action": "b", "justification": REASON, "targets": [RATE]}
    last_step = {
        "late write": f"""cg.tools.find((tool) => tool.name === "record_decision")
            .invoke({json.dumps(decision)})""",
        "killed": "process.kill(process.pid, 'SIGKILL')",
    }[ending]
    script = f"""
        require("codegraph-context").createContextGraph({json.dumps(config)}).then((cg) => {{
            require("fs").writeSync(1, String(cg.tools.length));
            {last_step}
        }});
    """
    done = subprocess.run(["node", "-e", script], cwd=app, capture_output=True, timeout=100)
    assert done.stdout == b"%d" % len(TOOLS)
    assert has_ended((tmp_path / "pid").read_text().strip())
    is_late = ending == "late write"
    assert (b"took longer than `timeout`" in done.stderr) == bool(done.stderr) == is_late
    assert [trace.justification for trace in shop.traces(RATE)] == [REASON] * is_late


def test_the_readmes_example_has_the_right_types_in_both_kinds_of_module(app):
    example = (SOURCES / "README.md").read_text().partition("```ts\n")[2].partition("```")[0]
    imports, _, body = example.partition("\n\n")
    wrong = "// @ts-expect-error\nconst id: number = result.codegraphTrace;"
    program = f"{imports}\nexport async function main(model: string) {{\n{body}{wrong}\n}}"
    files = [app / "example.mts", app / "example.cts"]
    for file in files:
        file.write_text(program)
    compiler = SOURCES / "node_modules/typescript/bin/tsc"
    options = ["--strict", "--noEmit", "--skipLibCheck", "--module", "node16"]
    done = subprocess.run(["node", compiler, *options, *files], cwd=app, capture_output=True)
    assert done.returncode == 0, done.stdout.decode()


def test_the_package_knows_todays_tools():
    is_current = KNOWN_TOOLS.read_text() == known_tools()
    assert is_current, "Run: python tests/support/typescript_sdk.py --tools"


def test_the_package_has_our_version_and_its_lock_file_names_no_registry():
    assert json.loads((SOURCES / "package.json").read_text())["version"] == __version__
    assert '"resolved"' not in (SOURCES / "package-lock.json").read_text()
