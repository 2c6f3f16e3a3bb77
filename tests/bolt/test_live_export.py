"""`export --to`, against a real Bolt server."""

import itertools
import json
import shutil
import socket

import pytest

from codegraph import CodegraphError, Edge, GraphExport, Node, UserError, Workspace
from codegraph.bolt import update as updating
from codegraph.bolt.connection import connect
from codegraph.bolt.owner import Export, Identity, open_exports
from codegraph.cli.main import main
from support.graph_database import odd_graph
from support.live_database import expected
from support.repo import Repo
from support.shop import RATE, SHOP, TOTAL

OURS = "MATCH (n:CodegraphNode {codegraph_export: $name, id: $id})"


@pytest.fixture
def shop(make, database):
    return database.own(make(SHOP))


@pytest.fixture
def sent(monkeypatch):
    """The statement and the rows of each write."""
    writes, write = [], Export.write

    def recording(self, statement, rows):
        writes.append((statement, rows))
        write(self, statement, rows)

    monkeypatch.setattr(Export, "write", recording)
    return writes


def export(database, workspace, level="all"):
    """Export, and assert that the database then holds just what the reader sees."""
    report = workspace.export_to(database.url, level)
    assert database.contents(report.name) == expected(workspace.export(level))
    return report


def open_export(session, database):
    return open_exports(session, Identity(f"example.com/{database.mark}/graph", None), "team")[0]


def send(database, graph):
    with connect(database.url) as session:
        return updating.update(open_export(session, database), graph, None)


def graph_of(nodes, edges=""):
    """Each word of `nodes` is an id, and each of `edges` two ids and a line."""
    said = {"type": "DEPENDS_ON", "kind": "call", "certainty": "resolved", "path": None}
    return GraphExport(
        nodes=tuple(Node(id=id, label="Symbol", path=None) for id in nodes.split()),
        edges=tuple(
            Edge(source=source, target=target, line=int(line) or None, **said)
            for source, target, line in edges.split()
        ),
    )


def changes(report):
    return [(each.added, each.changed, each.removed) for each in (report.nodes, report.edges)]


def clone(repo, name, *options, origin=None):
    copy = Repo(repo.root.with_name(name))
    repo.git("clone", "--quiet", *options, repo.root.as_uri(), copy.root)
    if origin:
        copy.git("remote", "set-url", "origin", origin)
    return copy


def test_the_database_follows_the_code_and_gets_only_what_changed(shop, database, sent):
    shop.fix_monaco()
    shop.record("It is the law", RATE)
    name = export(database, shop.workspace).name
    calls = f"{OURS}-[r:DEPENDS_ON {{kind: 'call'}}]->(m:Symbol) RETURN m.name, r.path, r.line"
    assert database.ask(calls, name=name, id=TOTAL) == [("rate", "shop/cart.py", 4)]

    sent.clear()
    assert changes(export(database, shop.workspace)) == [(0, 0, 0), (0, 0, 0)]
    assert sent == []

    shop.write({"shop/stars.py": shop.read("shop/stars.py") + "\ndef best(): ...\n"})
    assert changes(export(database, shop.workspace)) == [(1, 0, 0), (1, 0, 0)]
    assert [len(rows) for _, rows in sent] == [1, 1]

    shop.edit("shop/cart.py", "def total", "\ndef total")
    shop.git("rm", "--quiet", "--force", "shop/stars.py")
    report = export(database, shop.workspace)
    assert report.nodes.removed == 3
    assert report.edges.changed
    assert database.ask(calls, name=name, id=TOTAL) == [("rate", "shop/cart.py", 5)]
    assert export(database, shop.workspace, "file").name == name


def test_what_is_forgotten_or_now_hidden_is_taken_out(shop, database):
    forgotten = shop.record("A mistake", RATE)
    shop.record("A hole", RATE, agent="security")
    name = export(database, shop.workspace).name
    before = str(database.contents(name))
    assert "A mistake" in before and "A hole" in before
    shop.workspace.forget(forgotten.id)
    shop.commit("Set the policy", {"codegraph.toml": '[agents.security]\nsharing = "isolated"\n'})
    export(database, shop.workspace)
    after = str(database.contents(name, with_state=True))
    assert "A mistake" not in after and "A hole" not in after


def test_the_command_reports_what_it_did(shop, database, capsys):
    shop.record("It is the law", RATE)
    command = ["-C", str(shop.root), "export", "--to", database.url]
    nodes = len(shop.workspace.export("all").nodes)
    assert main(command) == 0
    printed = capsys.readouterr()
    assert f"{nodes} nodes: {nodes} added, 0 changed, 0 removed" in printed.out
    assert printed.err == ""
    assert main([*command, "--level=file", "--format=json"]) == 0
    assert json.loads(capsys.readouterr().out)["nodes"]["total"] == 7


def test_unreadable_memory_does_not_empty_the_database(shop, database, monkeypatch):
    shop.record("It is the law", RATE)
    name = export(database, shop.workspace).name
    before = database.contents(name)
    with socket.socket() as closed, monkeypatch.context() as patch:
        closed.bind(("127.0.0.1", 0))
        patch.setenv("CODEGRAPH_SERVER", f"http://127.0.0.1:{closed.getsockname()[1]}")
        patch.setenv("CODEGRAPH_TOKEN", "token")
        with pytest.raises(CodegraphError, match="server"):
            shop.workspace.export_to(database.url)
    for file in (shop.root / ".git/codegraph").glob("memory.db*"):
        file.write_bytes(b"not a database" * 100)
    with pytest.raises(CodegraphError, match=r"memory\.db"):
        shop.workspace.export_to(database.url)
    assert database.contents(name) == before


def test_other_repositories_and_readers_keep_their_own_exports(make, shop, database):
    shop.commit("Set the policy", {"codegraph.toml": '[agents.security]\nsharing = "isolated"\n'})
    shop.record("A hole", RATE, agent="security")
    others = [
        database.own(make(SHOP)).workspace,
        shop.as_agent("security"),
        shop.as_agent("all agents"),
        Workspace.open(shop.root, all_agents=True),
    ]
    names = [export(database, workspace).name for workspace in others]
    before = [database.contents(name, with_state=True) for name in names]
    export(database, shop.workspace)
    shop.git("rm", "--quiet", "-r", "shop")
    assert len({export(database, shop.workspace).name, *names}) == 5
    assert [database.contents(name, with_state=True) for name in names] == before


def test_clones_share_an_export_and_forks_do_not(shop, database):
    def name_of(repo):
        return repo.workspace.export_to(database.url, "file").name

    shop.fix_monaco()
    project, name = f"{database.mark}/shop", name_of(shop)
    local = clone(shop, "local")
    assert name_of(local) == name
    assert name_of(clone(shop, "ssh", origin=f"git@example.com:{project}.git")) == name
    url = f"https://ci:token@Example.com:8443/{project.upper()}"
    shallow = clone(shop, "shallow", "--depth=1", origin=url)
    assert name_of(shallow) == name_of(shop) == name

    fork = clone(shop, "fork", origin=f"git@example.com:{project}-two.git")
    fork.git("remote", "add", "upstream", f"git@example.com:{project}.git")
    assert name_of(fork) == f"example.com/{project}-two team"
    with pytest.raises(UserError, match="Several repositories"):
        name_of(clone(shop, "unknown"))
    shallow.git("remote", "remove", "origin")
    with pytest.raises(UserError, match="--unshallow"):
        name_of(shallow)


def test_an_export_follows_its_clone_to_a_new_address(shop, database):
    def address(name):
        return f"git@example.com:{database.mark}/{name}.git"

    def name_of(repo):
        return repo.workspace.export_to(database.url, "file").name

    shop.git("remote", "add", "origin", address("old"))
    first, second = shop.record("A mistake", RATE), shop.record("Another", RATE)
    name = export(database, shop.workspace).name
    copy = Repo(shutil.copytree(shop.root, shop.root.with_name("copy")))
    copy.git("remote", "set-url", "origin", address("copy"))
    assert name_of(copy) != name

    shop.git("remote", "set-url", "origin", address("new"))
    shop.workspace.forget(first.id)
    assert export(database, shop.workspace).name == name
    assert name_of(clone(shop, "old", origin=address("old"))) == name
    assert export(database, shop.workspace).name == name

    # Another clone gets to the next address first.
    early = name_of(clone(shop, "early", origin=address("next")))
    shop.git("remote", "set-url", "origin", address("next"))
    shop.workspace.forget(second.id)
    assert export(database, shop.workspace).name == early != name
    assert database.contents(name) == database.contents(early)


def test_a_clone_that_becomes_a_fork_leaves_the_originals_export_alone(shop, database):
    shop.git("remote", "add", "origin", f"git@example.com:{database.mark}/shop.git")
    name = export(database, shop.workspace, "file").name
    before = database.contents(name)
    shop.git("remote", "rename", "origin", "upstream")
    shop.git("remote", "add", "origin", f"git@example.com:{database.mark}/fork.git")
    shop.write({"more.py": ""})
    assert export(database, shop.workspace, "file").name != name
    assert database.contents(name) == before


def test_foreign_data_outlasts_changes(database):
    def with_properties(graph, **properties):
        first, *rest = graph.nodes
        return graph._replace(nodes=(first._replace(properties=properties), *rest))

    name = send(database, with_properties(graph_of("a b", "ab1"), old="1", kept="1")).name
    pair = f"{OURS}-[r:DEPENDS_ON]->(m)"
    foreign = "SET n.owner = 'Ada', r.weight = 2 CREATE (n)-[:DEPENDS_ON {kind: 'call'}]->(m)"
    database.ask(f"{pair} {foreign}", name=name, id="a")
    database.ask("CREATE (:Ticket:Symbol {id: $mark, test: $mark})")

    report = send(database, with_properties(graph_of("a b", "ab0"), kept="2"))
    assert changes(report) == [(0, 1, 0), (0, 1, 0)]
    values = f"{OURS} RETURN n.owner, n.old, n.kept"
    assert database.ask(values, name=name, id="a") == [("Ada", None, "2")]
    edges = f"{pair} RETURN r.weight, r.line ORDER BY r.weight"
    assert database.ask(edges, name=name, id="a") == [(2, None), (None, None)]
    send(database, graph_of("a b"))
    assert database.ask(edges, name=name, id="a") == [(None, None)]
    send(database, graph_of(""))
    assert database.ask("MATCH (t:Ticket {test: $mark}) RETURN t.id") == [(database.mark,)]


@pytest.mark.parametrize(
    ("attach", "detach"),
    [
        ("CREATE (:Ticket {test: $mark})-[:ABOUT]->(n)", "MATCH (n)<-[r:ABOUT]-() DELETE r"),
        ("CREATE (:Ticket {test: $mark})<-[:ABOUT]-(n)", "MATCH (n)-[r:ABOUT]->() DELETE r"),
        ("SET n.owner = 'Ada'", "REMOVE n.owner"),
        ("SET n:Reviewed", "REMOVE n:Reviewed"),
    ],
)
def test_a_removed_node_is_emptied_while_foreign_data_hangs_on_it(database, sent, attach, detach):
    whole, rest = graph_of("§ b", "§b1 b§2"), graph_of("b")
    name = send(database, whole).name
    database.ask(f"{OURS} {attach}", name=name, id="§")
    attached = database.contents(name)
    assert attached != expected(whole)

    report = send(database, rest)
    assert (changes(report), report.placeholders) == ([(0, 0, 1), (0, 0, 2)], 1)
    left = str(database.contents(name, with_state=True).keys())
    assert "§" not in left
    assert left.count("('Symbol'") + left.count("'Reviewed', 'Symbol'") == 1
    sent.clear()
    assert (send(database, rest).placeholders, sent) == (1, [])

    assert changes(send(database, whole)) == [(1, 0, 0), (2, 0, 0)]
    assert database.contents(name) == attached

    send(database, rest)
    database.ask(f"MATCH (n:CodegraphNode {{codegraph_export: $name}}) {detach}", name=name)
    assert send(database, rest).placeholders == 0
    assert database.contents(name) == expected(rest)


def test_a_run_that_is_cut_off_after_any_write_is_mended(database, monkeypatch):
    old = graph_of("a b c d", "ab1 bc1 cd1 da1 ac1")
    new = graph_of("a b e f g", "ab2 be1 ef1 fg1 ga1")
    later = graph_of("a c e", "ac1 ce1")
    monkeypatch.setattr(updating, "_BATCH_SIZE", 2)

    for allowed in itertools.count(1):
        for following in (new, later):
            send(database, old)
            writes = itertools.count(1)

            def interrupt(*_, writes=writes, allowed=allowed):
                if next(writes) == allowed:
                    raise KeyboardInterrupt

            try:
                with connect(database.url) as session:
                    updating.update(open_export(session, database), new, interrupt)
            except KeyboardInterrupt:
                assert database.contents(send(database, following).name) == expected(following)
            else:
                assert allowed == 9  # Each of the eight writes was the last one once.
                return


def test_what_was_deleted_by_hand_comes_back(database):
    graph = graph_of("a b c", "ab1 bc1 ca1")
    name = send(database, graph).name
    database.ask(f"{OURS} DETACH DELETE n", name=name, id="b")
    assert changes(send(database, graph)) == [(1, 0, 0), (2, 0, 0)]
    assert database.contents(name) == expected(graph)


def test_of_two_runs_at_once_the_overtaken_one_stops(database):
    graph = graph_of("a b", "ab1")
    with connect(database.url) as session:
        first = open_export(session, database)
        with pytest.raises(UserError, match="Another export"):
            updating.update(first, graph, lambda *_: send(database, graph))
    assert database.contents(first.name) == expected(graph)
    assert changes(send(database, graph)) == [(0, 0, 0), (0, 0, 0)]


def test_users_text_stays_text(database, sent):
    graph = odd_graph()
    posing = {"codegraph_export": "another", "codegraph_key": "1", "NAME": ""}
    more = (
        Node(id="caf\udce9.py", label="CodeFile", path="caf\udce9.py"),
        Node(id="y", label="CodegraphExport", path=None, properties=posing),
        Node(id="2020-01-01T00:00:00Z", label="NAME", path=None, name="#1:0"),
    )
    graph = graph._replace(nodes=graph.nodes + more)
    name = send(database, graph).name
    assert database.contents(name) == expected(graph)
    assert changes(send(database, graph)) == [(0, 0, 0), (0, 0, 0)]
    send(database, graph_of(""))
    assert not database.contents(name)
    assert not [each for each, _ in sent if "DETACH" in each or "it's" in each]
