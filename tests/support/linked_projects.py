"""Small projects that have, between them, every language and most kinds of link."""

from support.sites import BLOG, GALLERY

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
NAMESPACES = r"""
    #- composer.json
    {"autoload": {"psr-4": {"Shop\\": "php/"}}}
    #- php/Rate.php
    <?php
    namespace Shop;
    class Rate { public function value() { return 1; } }
    #- tests/BillTest.php
    <?php
    use Shop\Rate;
    class BillTest extends TestCase {
        public function testTotal() { (new Rate())->value(); }
    }
    #- cs/Shop.csproj
    <Project><ItemGroup><Using Include="Shop" /></ItemGroup></Project>
    #- cs/Rate.cs
    namespace Shop;
    public partial class Rate { public int Value() => Base(); }
    public static class Rates { public static int Twice(this Rate rate) => 2; }
    #- cs/Rate.Base.cs
    namespace Shop;
    public partial class Rate { int Base() => 1; }
    #- cs/Bill.cs
    class Bill { int Total(Rate rate) => rate.Value() + rate.Twice(); }
    #- kt/Tax.kt
    package tax
    open class Tax { open fun value() = 1 }
    fun Tax.twice() = 2 * value()
    #- kt/Bill.kt
    import tax.*
    class Flat : Tax() { override fun value() = 2 }
    fun total() = Flat().twice()
"""
GUESSES = '''
    #- pytest.ini
    [pytest]
    addopts = --doctest-modules
    #- kit/tax.py
    def rate(): return 1
    def rank(item): return item
    class Base:
        def __init_subclass__(cls): ...
        def price(self): return 2
        def show_total(self): ...
    class Other:
        def price(self): return 3
    #- kit/tables.py
    from kit.tax import Base, rank, rate
    import unknown
    RATE = rate()
    ORDER = sorted([1], key=rank)
    PRICE = unknown.thing().price()
    class Cart(Base): ...
    def nothing():
        """
        >>> rate()
        """
    #- kit/dispatch.py
    def show(thing, what): return getattr(thing, "show_" + what)()
    def first(): return globals()[first.__name__]
    def second(): ...
    #- kit/loader.py
    import importlib
    def load(name): return importlib.import_module(name)
    #- kit/plugin.py
    def run(): ...
    #- scripts/hidden.py
    def work(): ...
    #- tests/samples/one.py
    def sample(): ...
    #- tests/test_tables.py
    from kit.tables import nothing
    def test_nothing(): nothing()
    #- tests/test_dispatch.py
    from kit.dispatch import first, show
    def test_show(): show(None, "total")
    def test_first(): first()
    #- tests/test_loader.py
    from kit.loader import load
    def test_load(): load("x")
    #- tests/test_sample.py
    def test_sample(run): run("samples.one")
    #- tests/test_hidden.py
    import hidden
    def test_work(): hidden.work()
    #- tests/test_process.py
    import subprocess
    def test_it(program): subprocess.run([program])
    #- tests/test_nothing.py
    def test_it(): ...
'''
PROJECTS = {
    "guesses": GUESSES,
    "python": PYTHON,
    "web": WEB,
    "packages": PACKAGES,
    "namespaces": NAMESPACES,
    "django": GALLERY,
    "flask": BLOG,
}
