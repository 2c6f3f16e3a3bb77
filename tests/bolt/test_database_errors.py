"""What `export --to` says when it cannot connect or is refused."""

import socket
import sys
import threading

import pytest

from codegraph.bolt import connection
from codegraph.cli.main import main
from support import bolt_server

SECRET = "hunter2"


@pytest.fixture
def refusal(shop, capsys):
    def run(url, *options):
        assert main(["-C", str(shop.root), "export", "--to", url, *options]) == 2
        printed = capsys.readouterr()
        assert printed.out == ""
        assert SECRET not in printed.err
        assert not (shop.root / ".git/codegraph/index").exists()  # It failed before the slow part.
        return printed.err

    return run


@pytest.fixture
def port(monkeypatch):
    """A socket on loopback that does not listen yet, and its address."""
    monkeypatch.setenv("NEO4J_PASSWORD", SECRET)
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound, f"127.0.0.1:{bound.getsockname()[1]}"


def test_a_bad_url_is_refused_and_not_repeated(refusal, port):
    _, address = port
    for url in (f"bolt://neo4j:{SECRET}@{address}", f"bolt://neo4j:{SECRET}/#@{address}"):
        assert "must not hold a user or a password" in refusal(url)
    for url in (
        *("", address, "bolt://", f"http://{address}", "bolt://127.0.0.1:99999"),
        *(f"bolt://127.0.0.1:{SECRET}", f"neo4j://{address}?password={SECRET}"),
        *(f"bolt://{address}/{SECRET}", f"bolt://{address}\n", "bolt://a..b", "bolt://[:]"),
    ):
        assert "must be like bolt://HOST:PORT" in refusal(url)
    assert "writes no files" in refusal(f"bolt://{address}", "--format=cypher")


def test_a_missing_driver_names_the_extra(refusal, port, monkeypatch):
    monkeypatch.setitem(sys.modules, "neo4j", None)
    assert "codegraph-context[neo4j]" in refusal(f"bolt://{port[1]}")


@pytest.mark.parametrize("scheme", ["bolt", "neo4j", "bolt+s", "neo4j+s"])
def test_a_database_that_is_down(refusal, port, scheme):
    url = f"{scheme}://{port[1]}"
    said = refusal(url)
    assert f"{url} cannot be reached" in said
    assert "refused" in said


def test_a_host_that_cannot_be_looked_up(refusal, port, monkeypatch):
    def fail(*_, **__):
        raise socket.gaierror(socket.EAI_FAIL, "Failure in name resolution")

    monkeypatch.setattr(socket, "getaddrinfo", fail)
    assert "cannot be reached: Failure in name resolution" in refusal(f"bolt://{port[1]}")


def test_a_server_that_never_answers(refusal, port, monkeypatch):
    monkeypatch.setattr(connection, "_CONNECT_SECONDS", 0.2)
    port[0].listen()
    assert "cannot be reached" in refusal(f"bolt://{port[1]}")


@pytest.mark.parametrize("scheme", ["bolt", "bolt+s"])
def test_a_web_server_in_its_place(refusal, port, scheme):
    listener, address = port
    listener.listen()

    def answer():
        with listener.accept()[0] as client:
            client.recv(4096)
            client.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    threading.Thread(target=answer, daemon=True).start()
    assert "its Bolt port" in refusal(f"{scheme}://{address}")


@pytest.mark.skipif(bool(bolt_server.OTHER_SERVER), reason="A real account might be locked.")
def test_a_refused_password(refusal, database, monkeypatch):
    monkeypatch.setenv("NEO4J_PASSWORD", SECRET)
    assert "refused the user or the password" in refusal(database.url)


def test_an_unknown_database(refusal, database, monkeypatch):
    monkeypatch.setenv("NEO4J_DATABASE", SECRET)
    assert "NEO4J_DATABASE" in refusal(database.url)
