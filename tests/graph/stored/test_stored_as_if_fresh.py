"""After any edits, commits and checkouts, the stored graph gives what a fresh link gives."""

import os
import random
import re

import pytest

from codegraph.graph.stored import overlay
from support.repo import Repo, files_in
from support.sites import BLOG, GALLERY
from support.stored_graph import assert_as_if_fresh

PYTHON = """
    #- pyproject.toml
    [tool.setuptools.packages.find]
    where = ["src"]
    #- .env.example
    SHOP_RATE=1
    #- src/shop/__init__.py
    from shop.tax import *
    from shop.cart import Cart as Basket
    #- src/shop/tax.py
    import os
    HANDLERS = {}
    def handles(function):
        HANDLERS[function.__name__] = function
        return function
    def dispatch(name): return HANDLERS[name]()
    class Rate:
        def value(self): return os.environ["SHOP_RATE"]
        def pick(self, name): return getattr(self, name)()
    class Flat(Rate):
        def value(self): return 1
    def rate() -> Rate: ...
    @handles
    def refund(): ...
    #- src/shop/cart.py
    from shop import rate, Flat
    current = rate()
    class Audit:
        def value(self): ...
    class Cart(Audit, Flat):
        def __init__(self): ...
        def total(self, other):
            other.value()
            return self.value()
    #- src/shop/bill.py
    from shop.cart import current
    from shop import Basket
    def bill():
        current.value()
        return Basket().total(1)
    #- tests/conftest.py
    import pytest
    from shop import Basket
    @pytest.fixture
    def cart(): return Basket()
    #- tests/test_cart.py
    def test_total(cart): cart.total(1)
    #- tests/test_bill.py
    from shop.bill import bill
    from shop.tax import dispatch
    def test_bill(): bill()
    def test_refund(): dispatch("refund")
    #- deploy.sh
    python -m shop.bill
    cat src/shop/tax.py
"""
WEB = """
    #- club/schemas.py
    from pydantic import BaseModel
    class Person(BaseModel):
        nickname: str
    class Member(Person):
        number: int
    #- club/api.py
    from fastapi import APIRouter
    from club.schemas import Member, Person
    router = APIRouter()
    @router.get("/members/me")
    def me() -> Member: ...
    @router.post("/members")
    def join(body: Person) -> Member: ...
    #- club/main.py
    from fastapi import FastAPI
    from club.api import router
    app = FastAPI()
    app.include_router(router, prefix="/api")
    #- tsconfig.json
    {"compilerOptions": {"baseUrl": ".", "paths": {"@/*": ["web/*"]}}}
    #- package.json
    {"name": "club", "devDependencies": {"vitest": "1"}}
    #- web/urls.ts
    export const ME = "/api/members/me"
    #- web/badge.ts
    import { ME } from "@/urls"
    export class Badge { show() {} }
    export default async function badge() {
      const member = await (await fetch(ME)).json()
      return member.nickname + member.number
    }
    #- web/index.ts
    export * from "./badge"
    export { default as label } from "./badge"
    export const pages = import.meta.glob("./urls*.ts")
    #- web/server.ts
    import express from "express"
    import { Badge, label } from "@/index"
    class Banner extends Badge { show() {} }
    const app = express()
    app.get("/label", (request, response) => label(request.thing.show()))
    #- web/badge.test.ts
    import { Badge } from "./index"
    test("shows", () => { new Badge().show(); fetch("/label") })
"""
PACKAGES = """
    #- go.mod
    module example.com/shop
    #- tax/rate.go
    package tax
    type Rate struct{}
    func New() *Rate { return &Rate{} }
    #- tax/value.go
    package tax
    func (r *Rate) Value() int { return 1 }
    #- cart/cart_test.go
    package cart
    import "example.com/shop/tax"
    func TestTotal() { tax.New().Value() }
    #- src/main/java/shop/Rate.java
    package shop;
    public class Rate {
        public int value() { return 1; }
        public static Flat flat() { return new Flat(); }
    }
    #- src/main/java/shop/Flat.java
    package shop;
    public class Flat extends Rate {
        public int value() { return 2; }
    }
    #- src/test/java/bills/BillTest.java
    package bills;
    import shop.*;
    class BillTest {
        @Test void total() { Rate.flat().value(); }
    }
    #- Cargo.toml
    [package]
    name = "shop"
    #- src/lib.rs
    mod tax;
    pub use tax::Rate;
    fn total() { Rate::new().value(); }
    #- src/tax.rs
    pub struct Rate;
    impl Rate {
        pub fn new() -> Rate { Rate }
        pub fn value(&self) {}
    }
    #- lib/rate.rb
    class Rate
      def value; end
    end
    #- spec/rate_spec.rb
    require "rate"
    describe(Rate) { it("works") { Rate.new.value } }
    #- c/rate.h
    int value(int country);
    #- c/bill.c
    #include "rate.h"
    int total(void) { return value(1); }
"""
PROJECTS = {"python": PYTHON, "web": WEB, "packages": PACKAGES, "django": GALLERY, "flask": BLOG}
ROUNDS = int(os.environ.get("STORED_GRAPH_ROUNDS", "1"))


def edited(text, words, chance):
    """Return a text with a word replaced, or with a line deleted, added, repeated or moved."""
    lines = text.splitlines(keepends=True) or ["\n"]
    at, other = chance.randrange(len(lines)), chance.randrange(len(lines))
    own = re.findall(r"\w+", lines[at])
    match chance.randrange(7):
        case 0:
            del lines[at]
        case 1:
            lines.insert(at, "\n\n")
        case 2:
            lines.insert(at, lines[other])
        case 3:
            lines.insert(other, lines.pop(at))
        case _ if own:
            lines[at] = lines[at].replace(chance.choice(own), chance.choice(words))
    return "".join(lines)


def change(repo, originals, chance):
    """Change one file at random."""
    path = chance.choice(sorted(originals))
    file, move = repo.root / path, chance.randrange(12)
    if not file.exists() or move < 3:
        repo.write({path: originals[path]})
    elif move == 3:
        file.unlink()
    elif move == 4:  # A namesake in another folder may hide a module, or define a name twice.
        copy = os.path.join(os.path.dirname(chance.choice(sorted(originals))), file.name)
        repo.write({copy: originals.setdefault(copy, originals[path])})
    elif move == 5:
        repo.write({"codegraph.toml": f'exclude = ["/{path}"]'})
    else:
        alike = "".join(text for each, text in originals.items() if each[-3:] == path[-3:])
        repo.write({path: edited(repo.read(path), re.findall(r"\w+", alike) or ["a"], chance)})


@pytest.mark.parametrize("seed", range(ROUNDS))
@pytest.mark.parametrize("project", PROJECTS)
def test_any_sequence_of_changes_gives_what_a_fresh_link_gives(make, monkeypatch, project, seed):
    monkeypatch.setattr(overlay, "MIN_FILES", 0)
    monkeypatch.setattr(overlay, "_MAX_SHARE_CHANGED", 1)
    monkeypatch.setattr(overlay, "_MAX_GROWTH", 100)
    chance, originals = random.Random(f"{project} {seed}"), files_in(PROJECTS[project])
    worktrees = [make(originals)]
    other = worktrees[0].root.parent / "other"
    worktrees[0].git("worktree", "add", "-q", "--detach", other)
    worktrees.append(Repo(other))
    commits = ["main"]
    assert_as_if_fresh(worktrees[0].workspace, chance)
    for _ in range(12):
        repo, move = worktrees[chance.random() < 0.2], chance.randrange(10)
        for _ in range(chance.randint(1, 3)):
            change(repo, originals, chance)
        if move == 0:
            commits.append(repo.commit("Go on", None, "--allow-empty"))
        elif move == 1:
            repo.git("checkout", "-q", "--force", "--detach", chance.choice(commits))
        # Some overlays become bases, and each question brings only its own tables up to date.
        monkeypatch.setattr(overlay, "_SECONDS_WORTH_SAVING", chance.choice((-1, 1e9)))
        questions = chance.sample(("walks", "links", "tests"), chance.randint(2, 3))
        assert_as_if_fresh(repo.workspace, chance, questions)
