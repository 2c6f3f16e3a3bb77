"""Who sees what."""

import os
import re
from itertools import cycle

import pytest
from hypothesis import Phase, assume, example, given, settings
from hypothesis import strategies as st

from codegraph import Change, UserError, Workspace
from codegraph.cli.main import _COMMANDS, main
from support import bolt_server
from support.agent_host import Host
from support.desks import desk
from support.repo import Repo
from support.shop import MONACO, RATE, SHOP, TOTAL

AGENTS = ["ada", "bob", "cyd"]
EVERYONE = ["team", *AGENTS]
POLICY = """
[agents.qa]
emails = ["qa@example.com"]
[agents.refactorer]
sharing = "selective"
allowed_agents = ["QA"]
[agents.security]
sharing = "isolated"
emails = ["security@example.com"]
"""


@pytest.fixture
def team(shop):
    shop.commit("Set the policy", {"codegraph.toml": POLICY})
    return shop


@pytest.fixture
def any_database(request):
    """The live graph database, or None, so that a test's other parts run without one."""
    return request.getfixturevalue("database") if bolt_server.is_available() else None


def owners(repo, reader):
    return {trace.agent for trace in repo.traces(RATE, reader)}


def may_see(policy, reader, owner, audience):
    """The documented rule, written out again without the product's code."""
    mode, allowed = policy.get(reader, ("shared", []))
    return reader == owner or (
        "isolated" not in (mode, policy.get(owner, ("shared",))[0])
        and (mode == "shared" or owner == "team" or owner in allowed)
        and (audience is None or reader in audience)
    )


def as_toml(policy):
    return "".join(
        f'[agents.{n}]\nsharing = "{m}"\nallowed_agents = {a}\n' for n, (m, a) in policy.items()
    )


names = st.lists(st.sampled_from(AGENTS), unique=True, max_size=2)
policies = st.fixed_dictionaries(
    {
        name: st.tuples(st.sampled_from(["shared", "selective", "isolated"]), names)
        for name in AGENTS
    }
)
DEEDS = [
    *("keep", "forget", "share", "dismiss", "promote", "prune"),
    *("correct", "map", "note", "ingest"),
]
writes = st.tuples(
    st.sampled_from(EVERYONE),
    st.none() | st.lists(st.sampled_from(EVERYONE), unique=True, min_size=1, max_size=2),
    st.sampled_from(["keep", *DEEDS]),
)
READS = [
    *(
        ["why", RATE],
        ["why", "shop/tax.py:3"],
        ["why", "rat"],
        ["impact"],
        ["impact", RATE],
        ["check"],
    ),
    *(
        ["tests"],
        ["deps", TOTAL],
        ["path", RATE, TOTAL],
        ["export", "--level=all"],
        ["status"],
        ["index"],
    ),
    *(["log"], ["log", RATE], ["memory", "export"], ["agents"]),
    *(
        ["search", "--keywords", "totals from monaco"],
        ["context", RATE, "--task=totals"],
        ["context"],
    ),
    *(
        ["view", RATE, "--output", "-"],
        ["entity", "find"],
        ["schema"],
        ["people"],
        ["ask", "--keywords", "What are the main themes?"],
        ["ask", "--keywords", "Who decided on Monaco, and what breaks without the Tax Service?"],
        ["bookmark"],
        ["expire", "--dry-run"],
        ["refresh"],
        ["query", "MATCH (n) RETURN n.id"],
    ),
    *(["rules"], ["rules", "--all"], ["skills"], ["skills", "show", "tax"]),
]


def test_the_property_covers_every_command_that_reads():
    commands = {entry[0] for group in _COMMANDS.values() for entry in group}
    by_id, others = (
        {"show", "forget", "share", "validate"},
        {
            "record",
            "correct",
            "reviews",
            "fetch",
            "evolve",
            "dismiss",
            "init",
            "uninstall",
            "hook",
            "demo",
            "doctor",
            "lsp",
            "mcp",
            *("serve", "token", "policy", "admin"),
            "link",
            "ingest",
            "sync",  # The property about checkouts holds this.
        },
    )
    assert commands == {read[0] for read in READS} | by_id | others


@pytest.mark.slow
@pytest.mark.both_stores
@settings(max_examples=2, phases=[Phase.explicit, Phase.generate])
@example(  # Every deed is hidden, and each way of hiding is used.
    policy={"ada": ("isolated", []), "bob": ("selective", ["ada"]), "cyd": ("shared", [])},
    reader="bob",
    planned=[
        *(("team", None, then) for then in ("promote", "map")),
        ("team", ["cyd"], "keep"),
        *((owner, None, then) for owner, then in zip(cycle(["ada", "cyd"]), DEEDS)),
    ],
)
@given(policies, st.sampled_from(EVERYONE), st.lists(writes, min_size=3, max_size=8))
def test_hidden_items_change_no_output(make, store, capsys, any_database, policy, reader, planned):
    assume(not all(may_see(policy, reader, owner, audience) for owner, audience, _ in planned))
    repo = make(SHOP)
    if any_database:
        any_database.own(repo)
    store.set_policy(repo, as_toml(policy))
    monaco = repo.fix_monaco()
    repo.undo_monaco()
    (finding,) = repo.workspace.check().findings
    repo.write({"shop/load.py": "def load(text):\n    return eval(text) == None\n"})

    visible, hidden_ids = set(), []
    # What the reader may see is written first, so the rest can be taken away again by its time.
    for is_seen in (True, False):
        for owner, audience, then in planned:
            if may_see(policy, reader, owner, audience) != is_seen:
                continue
            trace = repo.record(
                f"From {owner}", RATE, TOTAL, agent=owner, visible_to=audience, concepts=["tax"]
            )
            hidden_ids += [trace.id] * (not is_seen)
            visible |= {trace.id} if is_seen and then != "forget" else set()
            workspace = repo.as_agent(owner)
            if then in ("forget", "share"):
                getattr(workspace, then)(trace.id)
            elif then in ("promote", "prune"):
                sees_monaco = audience is None and may_see(policy, owner, "team", None)
                for voted in (trace.id, monaco)[: 1 + sees_monaco]:
                    for run in ("one", "two"):
                        workspace.validate(voted, success=then == "promote", evidence=run)
            elif then == "map":
                workspace.link(RATE, "CONCERNS", trace.id, reason=f"Says {owner}")
                if audience is None:
                    risk = workspace.add_entity("Risk", "Monaco", properties={"by": owner})
                    workspace.link(RATE, "IMPACTS", risk.id, reason=f"Says {owner}")
                    workspace.link(risk.id, "IMPACTS", "shop/stars.py", reason=f"Says {owner}")
            elif then == "ingest" and audience is None:
                said = f"The Tax Service uses `total`. Monaco is owned by Team {owner.title()}."
                paper = repo.root.parent / f"{owner}.md"
                paper.write_text(f"# Monaco\n\nStatus: accepted\n\n## Decision\n\n{said}\n")
                workspace.ingest([paper])
            elif then == "note" and audience is None:
                workspace.note(
                    f"Totals by {owner}", query="Why?", targets=[RATE], retrieved=[trace.id]
                )
            elif then == "correct" and audience is None:
                workspace.correct(f"Never use `eval`, says {owner}.", concepts=["tax"])
                workspace.correct(f"Use is, says {owner}.", language="py", pattern="$A == None")
                workspace.correct(f"Says {owner}.", calls="eval", require=owner)
                workspace.capture_correction(f"All loaders of {owner} must call `load`.")
            elif then == "dismiss" and audience is None and finding in workspace.check().findings:
                workspace.dismiss(finding.id, f"Says {owner}")
        if is_seen:
            repo.as_agent(reader).evolve()
            stored = store.everything(repo).count("\n")

    def outputs(session):
        host, as_reader = Host(repo, session=session), {"CODEGRAPH_AGENT": reader}
        verbs = (["show"], ["forget"], ["share"], ["log"], ["validate", "--success"])
        by_id = [[*verb, each] for each in hidden_ids[:3] for verb in verbs]
        return [
            (
                main(["-C", str(repo.root), *read, "--agent", reader, "--format", form]),
                capsys.readouterr(),
            )
            for read in (*READS, *by_id)
            for form in ("json", "text")[: 1 + (read[0] in ("why", "log"))]
        ] + [host.edit("shop/load.py", env=as_reader)]

    def live_export():
        if not any_database:
            return None
        any_database.clear()
        report = repo.as_agent(reader).export_to(any_database.url)
        return report, any_database.contents(report.name, with_state=True)

    with_hidden = live_export(), outputs("one")
    assert {t.id for t in repo.traces(TOTAL, reader) if t.source.kind != "document"} == visible
    store.keep_only_first(repo, stored)
    assert (live_export(), outputs("two")) == with_hidden


@pytest.mark.slow
@pytest.mark.both_stores
@settings(max_examples=1, phases=[Phase.explicit, Phase.generate])
@example(
    policy={"ada": ("isolated", []), "bob": ("selective", ["ada"]), "cyd": ("shared", [])},
    reader="bob",
)
@given(policies, st.sampled_from(EVERYONE))
def test_hidden_work_in_progress_changes_no_output(make, store, capsys, policy, reader):
    hidden = [owner for owner in EVERYONE if not may_see(policy, reader, owner, None)]
    assume(hidden)
    repo = make(SHOP)
    store.set_policy(repo, as_toml(policy))
    repo.git("add", "--all")
    repo.git("commit", "--quiet", "--allow-empty", "-m", "Set the policy")
    trees = {owner: desk(repo, owner) for owner in EVERYONE}
    for number, (owner, tree) in enumerate(trees.items()):
        tree.edit("shop/tax.py", "def label(country)", f"def label(country, {owner})")
        tree.commit(f"Plan of {owner}")
        tree.edit("shop/tax.py", "0.2", f"0.2{number + 1}")
        tree.write({f"shop/{owner}.py": "from shop.cart import total\n\nSUM = total([], 'FR')\n"})
    repo.edit("shop/tax.py", "0.2", "0.3")
    repo.edit("shop/cart.py", "def total", "def gross")
    repo.write({"shop/mail.py": "from shop.tax import label\n\nHEAD = label('FR')\n"})
    question = "What are the others working on?"

    def outputs(session):
        host, as_reader = Host(repo, session=session), {"CODEGRAPH_AGENT": reader}
        reads = (["check", "--worktrees", "--all"], ["context", "--task", question])
        return [
            *(
                (main(["-C", str(repo.root), *r, "--agent", reader]), capsys.readouterr())
                for r in reads
            ),
            *(repo.as_agent(reader).check(Change.merge(o, uncommitted=True)) for o in hidden),
            host.read(env=as_reader),
            host.edit(env=as_reader),
        ]

    stored = store.everything(repo).count("\n")
    with_hidden = outputs("one")
    assert set(re.findall(r"on the branch (\w+)", str(with_hidden))) == {*EVERYONE} - {*hidden}
    for owner in hidden:
        repo.git("worktree", "remove", "--force", trees[owner].root)
    store.keep_only_first(repo, stored)
    assert outputs("two") == with_hidden


CHECKOUTS = ["main", "older branch", "detached", "open branch"]
MIXED = {"ada": ("isolated", []), "bob": ("selective", []), "cyd": ("shared", [])}


def owners_in(text):
    """Whose decisions and whose prompts a text holds."""
    return tuple(set(re.findall(rf"{kind} of (\w+)", text)) for kind in ("Decision", "Prompt"))


@pytest.mark.slow
@settings(max_examples=2)
@example(policy=MIXED, main="older branch", checkouts=["detached", "open branch", "older branch"])
@given(
    policy=policies,
    main=st.sampled_from(CHECKOUTS),
    checkouts=st.lists(st.sampled_from(CHECKOUTS), min_size=3, max_size=3),
)
def test_the_policy_holds_in_every_checkout_conversation_and_sync(make, policy, main, checkouts):
    origin = make(SHOP)
    origin.commit("Set the policy", {"codegraph.toml": as_toml(policy)})
    clone = Repo(origin.root.with_name(f"{origin.root.name} clone"))
    origin.git("clone", "-q", ".", clone.root)
    trees = {"team": clone}
    for agent in AGENTS:
        trees[agent] = Repo(clone.root.with_name(f"{clone.root.name} {agent}"))
        clone.git("worktree", "add", "-q", "-b", agent, trees[agent].root)
        trees[agent].workspace.use_agent(agent)
    for (owner, tree), checkout in zip(trees.items(), [main, *checkouts], strict=True):
        if checkout == "older branch":
            tree.git("checkout", "-q", "-b", f"old-{owner}", "HEAD~")
        elif checkout == "detached":
            tree.git("checkout", "-q", "HEAD~")
        elif checkout == "open branch":
            tree.git("checkout", "-q", "-b", f"open-{owner}")
            tree.commit("Share all", {"codegraph.toml": ""})
        tree.record(f"Decision of {owner}", RATE)
    conversations = {agent: Host(trees[agent], session=agent) for agent in AGENTS}
    for agent, conversation in conversations.items():
        conversation.prompt(f"Prompt of {agent}")

    for reader, tree in trees.items():
        allowed = {owner for owner in EVERYONE if may_see(policy, reader, owner, None)}
        assert owners_in(tree.workspace.export_memory()) == (allowed, {reader} - {"team"})
        if reader != "team":  # It reads the file in the worktree of another agent.
            other = trees[AGENTS[AGENTS.index(reader) - 1]]
            decisions, prompts = owners_in(conversations[reader].read(other.root / "shop/tax.py"))
            assert decisions and decisions <= allowed and prompts <= {reader}
        tree.workspace.sync()
    public = {owner for owner in EVERYONE if may_see(policy, "team", owner, None)}
    assert owners_in(origin.git("log", "-p", "refs/codegraph/memory")) == (public, set())


@pytest.mark.parametrize(
    ("author", "co_author", "owner"),
    [
        ("Noreply@Anthropic.com", "", "claude"),
        ("198982749+Copilot@users.noreply.github.com", "", "copilot"),
        ("qa@example.com", "", "qa"),
        ("maintainer@example.com", "QA@example.com", "qa"),
        ("maintainer@example.com", "noreply@anthropic.com", "team"),
    ],
)
def test_whose_a_commit_is(team, author, co_author, owner):
    signed = f"\n\nCo-authored-by: Agent <{co_author}>" * bool(co_author)
    team.fix_monaco(f"--author=Agent <{author}>", message=MONACO + signed)
    assert owners(team, None) == {owner}


def test_a_hidden_fix_is_guarded_by_its_hash_alone(team):
    team.write({"tests/test_monaco.py": "def test_monaco_is_billed_at_all(): ...\n"})
    fix = team.fix_monaco("--author=Agent <security@example.com>")
    team.undo_monaco()
    (finding,) = team.as_agent("qa").check().findings
    assert (finding.trace, finding.commit, finding.message) == (None, fix, f"this undoes {fix[:7]}")
    assert team.as_agent("qa").impact().traces == ()
    with pytest.raises(UserError, match="Nothing has the id"):
        team.as_agent("qa").show(fix)
    assert Workspace.open(team.root, all_agents=True).show(fix).agent == "security"


@pytest.mark.both_stores
def test_a_hidden_reverts_reason_stays_hidden(team):
    team.fix_monaco()
    team.git("revert", "--no-commit", "HEAD")
    team.commit("Revert it\n\nAn exploit came of it.", None, "--author=A <security@example.com>")
    (trace,) = team.traces(RATE)
    assert trace.status == "anti-pattern"
    assert "exploit" not in repr(trace)
    assert "exploit" in repr(team.traces(RATE, "security"))


@pytest.mark.both_stores
def test_isolation_outlasts_the_settings_until_its_owner_shares(team):
    trace = team.record("A hole", RATE, agent="security")
    team.write({"codegraph.toml": ""})
    assert owners(team, "qa") == set()
    team.as_agent("security").share(trace.id)
    assert owners(team, "qa") == {"security"}
    with pytest.raises(UserError, match="only its owner"):
        team.workspace.share(trace.id)


@pytest.mark.both_stores
def test_a_worktree_can_narrow_the_policy_and_never_widen_it(team, tmp_path):
    team.fix_monaco()
    for owner in ("qa", "architect"):
        team.record("A reason", RATE, agent=owner)
    team.git("worktree", "add", "-q", tmp_path / "side")
    side = Repo(tmp_path / "side")
    side.workspace.use_agent("Refactorer")
    assert (side.workspace.agent, team.workspace.agent) == ("refactorer", "team")
    side.write({"codegraph.toml": '[agents.security]\nemails = ["maintainer@example.com"]\n'})
    assert owners(side, "security") == set()
    side.write({"codegraph.toml": ""})
    assert owners(side, None) == {"team", "qa"}
    side.write({"codegraph.toml": '[agents.qa]\nsharing = "isolated"\n'})
    assert owners(side, None) == {"team"}


def test_who_the_reader_is(team):
    team.text("agents", "use", "qa")
    from_environment = os.environ | {"CODEGRAPH_AGENT": "security"}
    assert "security  (isolated, the reader here)" in team.text("agents", env=from_environment)
    assert team.json("agents", "--agent", "other")["reader"] == "other"
    assert "not security: security is isolated" in team.text("agents")
    assert "--all-agents" in team.refusal("log", "--all-agents")
    team.text("agents", "use", "team")
    words = ("--intent", "a", "--action", "b", "--why", "c")
    assert "Nothing was written" in team.refusal("record", *words, "--all-agents")


@pytest.mark.parametrize(
    ("name", "refused"), [("secuirty", True), ("teem", True), ("qa2", False), ("docs", False)]
)
def test_a_mistyped_name_writes_nothing(team, name, refused):
    words = ("--intent", "a", "--action", "b", "--why", "c")
    for option in ("--agent", "--visible-to"):
        assert team.run("record", *words, option, name).returncode == (2 if refused else 0)
    assert (team.workspace.export_memory() == "") == refused


@pytest.mark.both_stores
def test_an_agent_forgets_only_its_own(team):
    recorded, fix = team.record("A reason", RATE, agent="qa").id, team.fix_monaco()
    for each in (recorded, fix):
        with pytest.raises(UserError, match="only its own"):
            team.as_agent("refactorer").forget(each)
        team.workspace.forget(each)
    assert team.traces(RATE, "qa") == ()
