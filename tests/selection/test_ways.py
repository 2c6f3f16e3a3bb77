"""Each way in which a test reaches code without naming it, and the tests that it leaves out."""

import pytest

LIBRARY = """
    #- shop/tax.py
    import os
    LIMIT = 1
    SEPARATOR = os.sep
    def rate(country=None): import json; return 1
    def unused(): return 2
    def typed(place: os.PathLike): return [place, place, place]
    @os.register
    def kept(place): return (place, place, place)
    class Base:
        def __init_subclass__(cls): return 3
    #- shop/cart.py
    import re
    from shop.tax import LIMIT, Base, rate
    PATTERN = re.compile(LIMIT)
    class Cart(Base): ...
    def total(): return rate()
    def empty(): ...
    #- test_total.py
    from shop.cart import total
    def test_total(): total()
    #- test_empty.py
    from shop.cart import empty
    def test_empty(): empty()
    #- test_other.py
    def test_other(): ...
"""
IMPORTERS = {"test_total.py", "test_empty.py"}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("return 1", "return 4", {"test_total.py"}),
        ("return 2", "return 4", set()),
        ("import os", "import os, json", set()),
        ("LIMIT = 1", "LIMIT = 1\nOTHER = [2]", set()),
        ("def unused()", "def unused(a=1)", set()),
        ("def typed(", "def other_typed(", set()),
        ("def kept(", "def other_kept(", IMPORTERS),
        ("import os", "import os, missing", IMPORTERS),
        ("import os", "from os import missing", IMPORTERS),
        ("import os", "from shop.cart import empty", IMPORTERS),
        ("LIMIT = 1", "LIMIT = 1\nOTHER = 1 / 0", IMPORTERS),
        ("LIMIT = 1", "LIMIT = 2", IMPORTERS),
        ("def unused()", "def unused(a=missing)", IMPORTERS),
        ("def unused()", "@os.wrap\ndef unused()", IMPORTERS),
        ("def unused()", "def unused(a=1, b)", IMPORTERS),
        ("return 2", "await 2", IMPORTERS),
        ("return 3", "return 4", IMPORTERS),
        ("import os", "", IMPORTERS),
        ("import os", "import os as system", IMPORTERS),
        ("import json; ", "import missing; ", {"test_total.py"}),
    ],
)
def test_what_runs_at_import_selects_all_that_load_the_file(make, old, new, expected):
    repo = make(LIBRARY)
    repo.edit("shop/tax.py", old, new)
    assert set(repo.tests()) == expected


# The listing, the tests that an edit of 10 to 11 in its first file selects, and the reason.
CASES = {
    "a registry's users": (
        """
        #- rules.py
        from table import register
        @register
        def weight(): return 10
        #- table.py
        RULES = {}
        def register(rule):
            RULES[rule.__name__] = rule
            return rule
        def run(name): return RULES[name]()
        #- conftest.py
        import rules
        #- test_run.py
        from table import run
        def test_run(): run("weight")
        #- test_other.py
        """,
        {"test_run.py"},
        None,
    ),
    "a mounted router": (
        """
        #- seats.py
        from fastapi import APIRouter
        router = APIRouter()
        @router.get("/seats")
        def seats(): return 10
        #- server.py
        import fastapi, seats
        app = fastapi.FastAPI()
        app.include_router(seats.router)
        #- Procfile
        web: uvicorn server:app
        #- conftest.py
        import pytest
        from server import app
        @pytest.fixture
        def api(): return Client(app)
        #- test_api.py
        def test_api(api, url): api.get(url)
        #- test_other.py
        """,
        {"test_api.py"},
        None,
    ),
    "a model's method": (
        """
        #- models.py
        from django.db import models
        class Loan(models.Model):
            def renew(self, days): return 10
        #- test_renew.py
        from models import Loan
        def test_renew(): Loan().renew(1)
        #- test_other.py
        from models import Loan
        def test_other(): Loan()
        """,
        {"test_renew.py"},
        None,
    ),
    "a model's hook": (
        """
        #- models.py
        from django.db import models
        class Loan(models.Model):
            def save(self, force): return 10
        def keep(): Loan().save(1)
        #- test_create.py
        from models import Loan
        def test_create(): Loan.objects.create()
        """,
        {"test_create.py"},
        None,
    ),
    "a computed method": (
        """
        #- visitor.py
        class Visitor:
            def visit(self, kind): return getattr(self, "on_" + kind)()
            def on_leaf(self): return 10
        def first(): return Visitor().on_leaf()
        #- test_visit.py
        from visitor import Visitor
        def test_visit(): Visitor().visit("leaf")
        #- test_other.py
        from visitor import Visitor
        def test_other(): Visitor()
        """,
        {"test_visit.py"},
        None,
    ),
    "a computed name": (
        """
        #- cart.py
        class Cart:
            def total(self): return 10
        def pay(): Cart().total()
        #- test_each.py
        @parametrize("name", ["total"])
        def test_each(cart, name): getattr(cart, name)()
        #- test_other.py
        def test_other(cart, name="empty"): getattr(cart, name)()
        """,
        {"test_each.py"},
        "test_each.py:2 computes a name",
    ),
    "a computed import": (
        """
        #- vat.py
        def run(): return 10
        #- load.py
        import importlib
        def load(name): return importlib.import_module(name)
        #- test_load.py
        from load import load
        def test_load(name): load(name).run()
        #- test_other.py
        """,
        {"test_load.py"},
        "load.py:2 loads code by a computed name",
    ),
    "a computed import of product code in a folder named features": (
        """
        #- src/features/vat.py
        def run(): return 10
        #- load.py
        import importlib
        def load(name): return importlib.import_module(name)
        #- test_load.py
        from load import load
        def test_load(name): load(name).run()
        """,
        {"test_load.py"},
        "load.py:2 loads code by a computed name",
    ),
    "Cucumber's steps, which the product does not load": (
        """
        #- features/steps/vat.py
        def run(): return 10
        #- features/vat.feature
        Feature: VAT
        #- load.py
        import importlib
        def load(name): return importlib.import_module(name)
        #- test_load.py
        from load import load
        def test_load(name): load(name).run()
        """,
        set(),
        None,
    ),
    "a test's computed import of a module that has other users": (
        """
        #- vat.py
        def run(): return 10
        #- cart.py
        import vat
        #- test_each.py
        import importlib
        def test_each(name): importlib.import_module(name).run()
        #- test_other.py
        """,
        {"test_each.py"},
        "test_each.py:2 loads code by a computed name",
    ),
    "an entry point": (
        """
        #- vat.py
        def run(): return 10
        #- pyproject.toml
        [project.entry-points.taxes]
        vat = "vat:run"
        #- load.py
        from importlib.metadata import entry_points
        def load(): return entry_points(group="taxes")
        #- test_load.py
        from load import load
        def test_load(): load()
        #- test_other.py
        """,
        {"test_load.py"},
        "load.py:2 loads code by a computed name",
    ),
    "an import by the search path": (
        """
        #- tools/deep/count.py
        def count(): return 10
        #- tests/test_count.py
        import count
        #- tests/test_other.py
        """,
        {"tests/test_count.py"},
        "is not resolved",
    ),
    "a process": (
        """
        #- main.go
        package main
        func main() { print(10) }
        #- e2e/run_test.go
        package e2e
        import "os/exec"
        func TestRun() { exec.Command("go", "run", "..") }
        #- e2e/git_test.go
        package e2e
        import "os/exec"
        func TestGit() { exec.Command("git", "init") }
        """,
        {"e2e/run_test.go"},
        "start a process",
    ),
    "a package's initialization": (
        """
        #- codec/codec.go
        package codec
        var table = build(10)
        func build(n int) int { return n }
        func Name() {}
        #- go.mod
        module depot
        #- app/app.go
        package app
        import "depot/codec"
        func Run() { codec.Name() }
        #- app/app_test.go
        package app
        #- other/other_test.go
        package other
        """,
        {"app/app_test.go"},
        "their packages load codec/codec.go",
    ),
    "a browser": (
        """
        #- seats.py
        def free(): return 10
        #- cypress/e2e/seats.cy.js
        it("opens", () => cy.visit("/"))
        #- web/sum.test.js
        """,
        {"cypress/e2e/seats.cy.js"},
        "drive a browser",
    ),
    "a browser's helper whose method has a common name": (
        """
        #- seats/seats.go
        package seats
        func Free() int { return 10 }
        #- go.mod
        module depot
        #- e2e/helper.go
        package e2e
        import "github.com/playwright-community/playwright-go"
        type Helper struct { page playwright.Page }
        func (h *Helper) Close() {}
        #- e2e/seats_test.go
        package e2e
        func TestSeats() { h := Helper{}; h.Close() }
        #- files/files.go
        package files
        import "os"
        func Read() { file, _ := os.Open("a"); file.Close() }
        #- files/files_test.go
        package files
        func TestRead() { Read() }
        """,
        {"e2e/seats_test.go"},
        "drive a browser",
    ),
    "a container": (
        """
        #- src/main/Clock.java
        @Component class Clock { int now() { return 10; } }
        #- src/test/AppTest.java
        @SpringBootTest class AppTest { @Test void starts() {} }
        #- src/test/OtherTest.java
        class OtherTest { @Test void other() {} }
        """,
        {"src/test/AppTest.java"},
        "start the application",
    ),
    "a set-up file": (
        """
        #- web/limit.js
        export function limit() { return 10 }
        #- web/jest.config.js
        module.exports = { globalSetup: "<rootDir>/start" }
        #- web/start.js
        import { limit } from "./limit"
        export default function () { limit() }
        #- web/a.test.js
        #- admin/b.test.js
        """,
        {"web/a.test.js"},
        "their runner loads web/start.js",
    ),
    "the set-up file of one project": (
        """
        #- limit.js
        export const limit = () => 10
        #- vitest.config.js
        export default { test: { projects: [
          { test: { name: "dom", include: ["web/*.test.js"], setupFiles: ["./start.js"] } },
          { test: { name: "node", include: ["api/*.test.js"] } },
        ] } }
        #- start.js
        import { limit } from "./limit"
        limit()
        #- web/a.test.js
        #- api/b.test.js
        """,
        {"web/a.test.js"},
        "their runner loads start.js",
    ),
    "a plugin of pytest": (
        """
        #- plugin.py
        def pytest_configure(): return 10
        #- conftest.py
        pytest_plugins = ["plugin"]
        #- test_a.py
        def test_a(): ...
        """,
        {"test_a.py"},
        "their runner loads plugin.py",
    ),
    "an alias of Vite": (
        """
        #- src/lib/main.ts
        export const size = () => 10
        #- vite.config.ts
        export default { resolve: { alias: { core: path.resolve(__dirname, "src/lib/main.ts") } } }
        #- size.test.ts
        import { size } from "core"
        test("size", size)
        #- other.test.ts
        """,
        {"size.test.ts"},
        None,
    ),
    "shared examples": (
        """
        #- lib/limit.rb
        module Limit
          def self.most = 10
        end
        #- .rspec
        --require spec_helper
        #- spec/spec_helper.rb
        Dir[File.join(__dir__, "support", "*.rb")].each { |file| require file }
        #- spec/support/bounded.rb
        RSpec.shared_examples "bounded" do
          it { Limit.most }
        end
        #- spec/shelf_spec.rb
        describe("shelf") { it_behaves_like "bounded" }
        #- spec/other_spec.rb
        """,
        {"spec/shelf_spec.rb"},
        None,
    ),
    "an operator": (
        """
        #- show.cc
        #include "box.h"
        Stream& operator<<(Stream& out, const Box& box) { return out.put(10); }
        #- box.h
        struct Box {};
        #- box_test.cc
        #include "box.h"
        TEST(Box, Shows) { Box box; out << box; }
        #- other_test.cc
        """,
        {"box_test.cc"},
        None,
    ),
    "an example in Rust's docs": (
        """
        #- src/limit.rs
        pub fn most() -> u32 { 10 }
        #- Cargo.toml
        [package]
        name = "depot"
        #- src/lib.rs
        //! ```
        //! depot::limit::most();
        //! ```
        pub mod limit;
        """,
        {"src/lib.rs"},
        None,
    ),
    "Django's start": (
        """
        #- shop/signals.py
        from django.dispatch import receiver
        @receiver(saved)
        def audit(): return 10
        #- shop/apps.py
        class Shop:
            def ready(self): import shop.signals
        #- site/settings.py
        INSTALLED_APPS = []
        #- test_a.py
        """,
        {"test_a.py"},
        "Django loads shop/apps.py",
    ),
    "a command's help": (
        """
        #- cli.py
        import click
        @click.command()
        def count():
            "Count to 10."
        #- test_help.py
        from cli import count
        def test_help(): invoke(count, "--help")
        #- test_other.py
        """,
        {"test_help.py"},
        None,
    ),
    "a view": (
        """
        #- views.py
        def home(request): return 10
        #- urls.py
        from django.urls import path
        import views
        urlpatterns = [path("home/", views.home)]
        #- settings.py
        INSTALLED_APPS = []
        ROOT_URLCONF = "urls"
        #- test_any.py
        def test_any(client, url): client.get(url)
        #- test_redirect.py
        def test_redirect(self, response): self.assertRedirects(response, "/home/")
        #- test_other.py
        def test_other(client): client.get("/other/")
        """,
        {"test_any.py", "test_redirect.py"},
        "a URL that is not known",
    ),
    "a document that a test reads": (
        """
        #- docs/guide.md
        Version 10
        #- setup.py
        open("docs/guide.md")
        #- test_one.py
        def test_one(): (DOCS / "guide.md").read_text()
        #- test_all.py
        def test_all(): [each.read_text() for each in Path("docs").glob("*.md")]
        #- test_other.py
        def test_other(): [each.read_text() for each in Path("notes").glob("*.md")]
        #- test_process.py
        import subprocess
        def test_process(): subprocess.run(["shop"])
        """,
        {"test_one.py", "test_all.py"},
        "read the text of docs/guide.md",
    ),
    "a comment in source that a test scans": (
        """
        #- shop/tax.py
        # 10
        #- test_style.py
        def test_style(): [each.read_text() for each in Path("shop").rglob("*.py")]
        #- test_other.py
        import shop.tax
        """,
        {"test_style.py"},
        "read the text",
    ),
    "a docstring that is used": (
        """
        #- tool.py
        ">>> 10"
        def usage(): return __doc__
        def other(): ...
        #- test_usage.py
        from tool import usage
        def test_usage(): usage()
        #- test_examples.py
        import doctest, tool
        def test_examples(): doctest.testmod(tool)
        #- test_other.py
        from tool import other
        def test_other(): other()
        """,
        {"test_usage.py", "test_examples.py"},
        "read the text",
    ),
    "a look-up in the module's own names": (
        """
        #- tool.py
        def do_count(): return 10
        def run(name): return globals()["do_" + name]()
        def other(name): globals()[name] = 1
        #- test_run.py
        from tool import run
        def test_run(): run("count")
        #- test_other.py
        from tool import other
        def test_other(): other("a")
        """,
        {"test_run.py"},
        "in its own module",
    ),
    "a subclass that its base finds": (
        """
        #- ring.py
        from base import Shape
        class Ring(Shape):
            def __str__(self): return "10"
        #- base.py
        ALL = []
        class Shape:
            by_name = {}
            def __init_subclass__(cls):
                ALL.append(cls)
                cls.by_name[cls.__name__] = cls
        #- test_list.py
        from base import ALL
        def test_list(): [str(each()) for each in ALL]
        #- test_table.py
        from base import Shape
        def test_table(): str(Shape.by_name["Ring"]())
        #- test_subclasses.py
        from base import Shape
        def test_subclasses(): [str(each()) for each in Shape.__subclasses__()]
        #- test_other.py
        from base import Shape
        def test_other(): Shape()
        """,
        {"test_list.py", "test_table.py", "test_subclasses.py"},
        None,
    ),
    "an unread test": (
        {"a.py": "def a(): return 10\n", "test_big.py": b"\0\1\2\3", "test_other.py": ""},
        {"test_big.py"},
        "test_big.py could not be read",
    ),
}


@pytest.mark.parametrize(("listing", "expected", "reason"), CASES.values(), ids=CASES)
def test_ways(make, listing, expected, reason):
    repo = make(listing)
    repo.edit(listing.split()[1] if isinstance(listing, str) else next(iter(listing)), "10", "11")
    report = repo.workspace.tests()
    assert {test.path for test in report.tests} == expected
    assert not report.incomplete
    assert reason in report.widened[0] if reason else not report.widened


def test_a_plugins_own_test_comes_first(make):
    files = {"base.py": "def ship(carrier): carrier.send()\n"}
    for kind in ("air", "boat", "cart"):
        files[f"{kind}/carrier.py"] = "class Own:\n    def send(self): ...\n"
        files[f"{kind}/test_ship.py"] = "from base import ship\ndef test_it(own): ship(own)\n"
    assert make(files).tests("boat/carrier.py::Own.send")[0] == "boat/test_ship.py"


@pytest.mark.parametrize(
    ("path", "before", "comment", "real"),
    [
        ("pyproject.toml", '[project]\nname = "a"\n', "# Why.\n", 'version = "1"\n'),
        ("requirements.txt", "flask==1\n", "# Why.\n", "click==2\n"),
        ("go.mod", "module a\n", "// Why.\n", "go 1.22\n"),
    ],
)
def test_a_comment_in_a_manifest_selects_nothing(make, path, before, comment, real):
    repo = make({path: before, "test_a.py": ""})
    repo.write({path: comment + before})
    assert repo.tests() == []
    repo.write({path: comment + before + real})
    assert repo.tests() == ["test_a.py"]
