"""`broken-reference`: what a change takes away, and who still names it."""

import pytest

from codegraph import Change

IMPORT = {"error broken-reference shop/cart.py:1"}


def messages(repo):
    return {finding.message for finding in repo.workspace.check().findings}


def test_a_rename_is_reported_once_at_the_import_with_the_new_name(shop):
    shop.edit("shop/tax.py", "def rate", "def vat")
    assert shop.findings() == IMPORT
    assert messages(shop) == {"`rate` was renamed to `vat` in shop/tax.py"}


def test_a_moved_file_says_where_it_went(shop):
    shop.git("mv", "shop/tax.py", "shop/vat.py")
    assert shop.findings() == IMPORT
    assert messages(shop) == {"shop/tax.py was moved to shop/vat.py"}


def test_a_module_that_becomes_a_package_breaks_nothing(shop):
    (shop.root / "shop/tax").mkdir()
    shop.git("mv", "shop/tax.py", "shop/tax/__init__.py")
    assert shop.findings() == set()


def test_a_moved_file_loses_its_relative_imports(make):
    repo = make(
        {"a.ts": "export const a = 1", "b.ts": 'import { a } from "./a"\nexport const b = a'}
    )
    (repo.root / "lib").mkdir()
    repo.git("mv", "b.ts", "lib/b.ts")
    assert repo.findings() == {"error broken-reference lib/b.ts:1"}


def test_a_removal_is_followed_through_stars_and_aliases(make):
    repo = make("""
        #- lib/__init__.py
        from .impl import *
        #- lib/impl.py
        def load(): ...
        #- compat.py
        from lib import load as read
        #- use.py
        import lib
        from compat import read
        lib.load()
    """)
    expected = {f"error broken-reference {at}" for at in ("compat.py:1", "use.py:2", "use.py:3")}
    for path, text in (
        ("lib/impl.py", ""),
        ("lib/__init__.py", ""),
        ("lib/impl.py", "__all__ = []\n"),
    ):
        repo.git("checkout", ".")
        repo.write({path: text + repo.read(path) * bool(text)})
        assert repo.findings() == expected


@pytest.mark.parametrize(
    ("fallback", "broken"),
    [
        ("def __getattr__(name):\n    return getattr(other, name)\n", False),
        ("def __getattr__(n):\n    if n == 'rate': return 1\n    raise AttributeError(n)\n", False),
        ("def __getattr__(n):\n    if n == 'other': return 1\n    raise AttributeError(n)\n", True),
        ("from elsewhere import *\n", False),
        ("__getattr__ = migrate(__name__)\n", False),
        ("sys.modules[__name__] = other\n", False),
        ("globals().update(table)\n", False),
        ("def run(code):\n    exec(code, {})\n", True),
    ],
)
def test_a_module_that_may_still_supply_the_name(shop, fallback, broken):
    shop.write({"shop/tax.py": fallback})
    assert shop.findings() == (IMPORT if broken else set())


def test_an_import_that_expects_to_fail(shop):
    shop.commit(
        "Guard", {"shop/cart.py": "try: from shop.tax import rate\nexcept ImportError: ...\n"}
    )
    shop.write({"shop/tax.py": ""})
    assert shop.findings() == set()


def test_a_dropped_import_that_is_still_used(shop):
    shop.edit("shop/cart.py", "from shop.tax import rate", "")
    assert shop.findings() == {"error broken-reference shop/cart.py:4"}


@pytest.mark.parametrize(
    ("bases", "elsewhere", "broken"),
    [
        ("", "", True),
        ("(Unknown)", "", False),
        ("(Exception)", "", True),
        ("", "class Sub(Base, Unknown): ...\n", False),
        ("", "Base.step = print\n", False),
        ("", "class Sub(Base):\n    def step(self): ...\n", False),
    ],
)
def test_a_removed_method_that_self_still_calls(make, bases, elsewhere, broken):
    step = "    def step(self): ...\n"
    repo = make({"a.py": f"class Base{bases}:\n    def run(self): self.step()\n{step}{elsewhere}"})
    repo.write({"a.py": repo.read("a.py").replace(step, "", 1)})
    assert repo.findings() == ({"error broken-reference a.py:2"} if broken else set())


@pytest.mark.parametrize(
    ("namesake", "broken"),
    [
        ("class Group(Model):\n    slug: str", True),
        ("class Admin(User):\n    slug: str", False),
        ("class Slugged:\n    slug: str\nclass Admin(User, Slugged): ...", False),
    ],
)
def test_a_renamed_field_of_a_model_is_excused_only_by_its_own_family(make, namesake, broken):
    repo = make(
        {
            "user.py": "from orm import Model\nclass User(Model):\n    slug: str\n",
            "other.py": f"from orm import Model\nfrom user import User\n{namesake}\n",
            "page.py": "from user import User\ndef url(user: User):\n    return user.slug\n",
        }
    )
    repo.edit("user.py", "slug", "handle")
    assert repo.findings() == ({"warning broken-reference page.py:3"} if broken else set())


def test_a_dropped_base_takes_its_methods_along(make):
    repo = make("""
        #- a.py
        class Base:
            def step(self): ...
        class Middle(Base): ...
        #- b.py
        from a import Middle
        class Leaf(Middle):
            def run(self): self.step()
    """)
    repo.edit("a.py", "Middle(Base)", "Middle")
    assert repo.findings() == {"error broken-reference b.py:3"}


@pytest.mark.parametrize(
    ("line", "broken"),
    [
        ("from shop.tax import nothing", True),
        ("from shop.tax import __all__", True),
        ("from shop.listed import __all__, MADE", False),
        ("from shop.native import newer", False),
        ("from shop.nowhere import thing", True),
        ("from shop import local_settings", False),
        ("from shop._version import version", False),
        ("import elsewhere", False),
    ],
)
def test_a_new_import_of_what_never_was(shop, line, broken):
    listed = "__all__ = []\nnames = globals()\n"
    shop.write({"shop/listed.py": listed, "shop/native.pyi": "older: int\n"})
    shop.write({".gitignore": "local_settings.py\n", "shop/new.py": f"{line}\n"})
    assert shop.findings() == ({"error broken-reference shop/new.py:1"} if broken else set())


def test_a_file_that_was_not_added_to_the_commit(shop):
    shop.write({"shop/fees.py": "FEE = 1\n", "shop/bill.py": "from shop.fees import FEE\n"})
    shop.git("add", "shop/bill.py")
    assert shop.findings() == set()
    assert shop.findings(Change.staged()) == {"error broken-reference shop/bill.py:1"}


def test_a_vendored_module_may_become_a_dependency(make):
    repo = make({"six.py": "", "use.py": "import six\n"})
    repo.git("rm", "six.py")
    assert repo.findings() == {"error broken-reference use.py:1"}
    repo.write({"requirements.txt": "six>=1.16\n"})
    assert repo.findings() == set()


@pytest.mark.parametrize(
    ("path", "old", "new", "lines"),
    [
        ("lib/a.ts", "export const one", "const one", {1}),
        ("lib/a.ts", "export default", "export const other =", {2}),
        ("lib/a.ts", "Red, ", "", {3}),
        ("lib/index.ts", 'export * from "./a"', "export {}", {1}),
        ("tsconfig.json", "@/*", "~/*", {1, 2}),
    ],
)
def test_typescript_exports_members_and_aliases(make, path, old, new, lines):
    repo = make("""
        #- tsconfig.json
        {"compilerOptions": {"paths": {"@/*": ["./*"]}}}
        #- lib/a.ts
        export const one = 1
        export enum Colour { Red, Blue }
        export default 2
        #- lib/index.ts
        export * from "./a"
        #- use.ts
        import { one } from "@/lib"
        import two, { Colour } from "@/lib/a"
        console.log(one, two, Colour.Red)
    """)
    repo.edit(path, old, new)
    assert repo.findings() == {f"error broken-reference use.ts:{line}" for line in lines}


@pytest.mark.parametrize("extension", ["ts", "js"])
def test_a_top_level_name_that_becomes_a_local_one(make, extension):
    repo = make({f"a.{extension}": "const db = open()\nasync function f() { db.read() }"})
    repo.write({f"a.{extension}": "async function f() { await using db = open(); db.read() }"})
    assert repo.findings() == set()


def test_an_enum_member_that_goes(make):
    repo = make({"a.py": "import enum\nclass C(enum.Enum):\n  A = 1\n  B = 2\nC.B, C.A.name\n"})
    repo.edit("a.py", "  B = 2", "  Z = 2")
    assert repo.findings() == {"error broken-reference a.py:5"}


def test_nothing_is_judged_against_the_old_text_of_a_file_that_cannot_be_read(shop):
    shop.write({"shop/tax.py": "def rate(country, year): ...\nNEW = 1\ndef label("})
    shop.write({"shop/cart.py": "from shop.tax import rate, NEW\ntotal = rate(1, 2)\n"})
    assert shop.findings() == set()


def test_what_bundlers_and_browsers_supply(make):
    before = 'import { DragEvent } from "react"\nlet e: DragEvent\n'
    repo = make({"a.ts": before, "w.ts": "export const w = 1", "B.ios.js": "", "App.vue": ""})
    imports = 'import W from "./w?worker"\nimport "./B"\nimport "./App"\n'
    repo.write({"a.ts": f"{imports}let e: DragEvent = new W()\n"})
    assert repo.findings() == set()


def test_a_require_that_is_tried_or_is_a_bundles_own(make):
    repo = make({"a.js": "", "b.js": 'try { use(require("./a")) } catch {}'})
    repo.git("rm", "a.js")
    repo.write({"c.js": 'load(function (require) { const x = require("./inside") })'})
    assert repo.findings() == set()


def test_a_commonjs_export_that_goes(make):
    repo = make(
        {"a.js": "exports.x = 1\nexports.y = 2", "b.js": 'const a = require("./a")\na.x, a.z'}
    )
    repo.edit("a.js", "exports.x = 1", "")
    assert repo.findings() == {"error broken-reference b.js:2"}


@pytest.mark.parametrize("broken", ["def ra", 'def rate(country):\n    """', "\0binary"])
def test_a_file_that_cannot_be_read_removes_nothing_and_says_so(shop, broken):
    shop.write({"shop/tax.py": broken})
    report = shop.workspace.check()
    assert report.findings == ()
    assert [spot.path for spot in report.unknown] == ["shop/tax.py"]
    assert "shop/tax.py" in report.incomplete[0]
    assert "removed" not in shop.changes().values()


def test_a_renamed_fixture_is_missed_and_a_removed_one_may_come_from_a_plugin(make):
    repo = make("""
        #- tests/conftest.py
        import pytest
        @pytest.fixture
        def client():
            return connect("localhost", 8000)
        #- tests/test_a.py
        def test_a(client, tmp_path):
            assert client.get("/")
    """)
    repo.edit("tests/conftest.py", "def client", "def browser")
    assert repo.findings() == {"warning broken-reference tests/test_a.py:1"}
    repo.edit("tests/conftest.py", "fixture", 'fixture(name="client")')
    assert repo.findings() == set()
    repo.write({"tests/conftest.py": ""})
    assert repo.findings() == set()


def test_what_super_no_longer_finds_is_said_of_the_bases(make):
    repo = make("""
        #- a.py
        class Base:
            def save(self): ...
        class User(Base):
            def save(self):
                super().save()
    """)
    repo.edit("a.py", "User(Base)", "User")
    (finding,) = repo.workspace.check().findings
    assert finding.message == "no base class has `save` any more"


def test_a_dropped_import_breaks_only_those_who_took_the_name_from_that_file(make):
    repo = make(
        {
            "tax.py": "def rate(): ...\n",
            "cart.py": "from tax import rate\n",
            "direct.py": "from tax import rate\nrate()\n",
            "through.py": "from cart import rate\n",
        }
    )
    repo.write({"cart.py": ""})
    assert [each.path for each in repo.workspace.check().findings] == ["through.py"]
