"""HTTP routes, the clients that call them, and `broken-route`."""

import pytest

from codegraph.api import context_of
from codegraph.graph import queries
from codegraph.session import retry

APP = """
    #- server/__init__.py
    #- server/config.py
    class Settings:
        PREFIX: str = "/api"

    settings = Settings()
    #- server/users.py
    from fastapi import APIRouter

    router = APIRouter(prefix="/users")

    def load(key):
        return key

    @router.get("/me")
    def me():
        return 1

    @router.get("/{user_id}")
    def one(user_id: int):
        return load(user_id)
    #- server/main.py
    from fastapi import FastAPI
    from server import users
    from server.config import settings

    app = FastAPI()
    app.include_router(users.router, prefix=settings.PREFIX)
    #- web/users.ts
    export const me = () => fetch("/api/users/me?full=1");
    export const one = (id) => fetch(`/api/users/${id}`);
    export const drop = (id) => fetch(`/api/users/${id}`, { method: "DELETE" });
    export const theirs = (id) => fetch(`https://example.com/api/users/${id}`);
    export const cached = (cache) => cache.get("/api/users/me");
"""
ME, ONE = "web/users.ts::me", "web/users.ts::one"
BOTH = {"warning broken-route web/users.ts:1", "warning broken-route web/users.ts:2"}


def served(repo):
    """Each endpoint with the names of its callers."""
    graph = repo.workspace.export("symbol")
    return {
        node.id[5:]: {e.target.rpartition("::")[2] for e in graph.edges if e.source == node.id}
        for node in graph.nodes
        if node.label == "APIEndpoint"
    }


def test_a_chain_runs_through_the_handler_and_its_endpoint(make):
    repo = make(APP)
    assert served(repo) == {"GET /api/users/me": {"me"}, "GET /api/users/{user_id}": {"one"}}
    impacted = repo.impacted("load")
    assert ME not in impacted
    assert [(s.to, s.kind, s.certainty, s.line) for s in impacted[ONE].chain] == [
        ("server/users.py::one", "call", "resolved", 14),
        ("http:GET /api/users/{user_id}", "http", "inferred", 12),
        (ONE, "http", "inferred", 2),
    ]
    edges = {(e.source, e.target) for e in repo.workspace.export().edges if e.kind == "http"}
    assert edges == {("server/users.py", "web/users.ts")}


def test_an_endpoint_is_a_target_in_any_spelling(make):
    repo = make(APP)
    for target in ("http:GET /api/users/{user_id}", "GET /api/users/:id", "http:/api/users/<id>/"):
        assert set(repo.impacted(target)) == {ONE}
    endpoint = "http:GET /api/users/me"
    assert [each.id for each in repo.workspace.deps(endpoint, reverse=True).deps] == [ME]
    assert [each.id for each in repo.workspace.deps(endpoint).deps] == ["server/users.py::me"]
    assert endpoint in repo.refusal("impact", "http:GET /api/user/me")


def test_the_references_of_a_handler_are_its_callers(make):
    context = context_of(make(APP).workspace)
    found = retry.on_tree(lambda s: queries.find_references(s.graph, "server/users.py::me"))(
        context
    )
    assert [(each.path, each.line) for each in found] == [("web/users.ts", 1)]


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("server/users.py", '"/me"', '"/self"', {"warning broken-route web/users.ts:1"}),
        ("server/users.py", 'get("/{', 'put("/{', {"warning broken-route web/users.ts:2"}),
        ("server/users.py", '"/users"', '"/people"', BOTH),
        ("server/main.py", "settings.PREFIX", '"/v2"', BOTH),
        ("server/config.py", '"/api"', '"/v2"', BOTH),
        ("server/users.py", "user_id", "key", set()),
        ("server/users.py", "def me():", "def me(:", set()),
    ],
)
def test_a_route_that_is_still_called(make, path, old, new, expected):
    repo = make(APP)
    repo.edit(path, old, new)
    assert repo.findings() == expected
    assert not expected or {ME, ONE} & set(repo.impacted())


def test_a_route_that_moves_or_takes_its_callers_along_is_no_warning(make):
    repo = make(APP)
    repo.edit("server/users.py", '@router.get("/me")\n', "")
    repo.write({"server/me.py": 'from server.users import router\n@router.get("/me")\ndef me(): 1'})
    assert repo.findings() == set()
    repo.edit("server/users.py", '"/users"', '"/people"')
    assert repo.findings() == BOTH
    repo.edit("web/users.ts", "/users", "/people")
    assert repo.findings() == set()


def test_flask(make):
    repo = make("""
        #- shop/carts.py
        from flask import Blueprint
        bp = Blueprint("carts", __name__, url_prefix="/unused")
        @bp.route("/<int:number>", methods=["GET", "POST"])
        def cart(number): ...
        #- shop/__init__.py
        from flask import Flask
        def create_app():
            app = Flask(__name__)
            from . import carts
            app.register_blueprint(carts.bp, url_prefix="/carts")
            @app.get("/")
            def home(): ...
            return app
        #- tests/test_shop.py
        def test_cart(client):
            client.post("/carts/1")
        def test_home(client):
            client.get("/")
        #- tests/test_own.py
        def test_own(app, client):
            @app.route("/")
            def index(): ...
            client.get("/")
        #- tool.py
        import httpx, requests
        shop = httpx.Client(base_url="http://localhost:5000/carts")
        def by_base(n): shop.get(f"/{n}")
        def by_sum(host, n): requests.request("POST", host + "/carts/" + str(n))
    """)
    assert served(repo) == {
        "GET /": {"test_home"},
        "GET /carts/{number}": {"by_base"},
        "POST /carts/{number}": {"test_cart", "by_sum"},
    }


def test_django(make):
    repo = make(r"""
        #- site_/urls.py
        from django.urls import include, path
        urlpatterns = [path("polls/", include("polls.urls"))]  # include("polls.urls") twice.
        #- polls/__init__.py
        #- polls/views.py
        def detail(request, pk): ...
        def year(request, year): ...
        #- polls/urls.py
        from django.urls import include, path, re_path
        from . import views
        urlpatterns = [
            path("<int:pk>/", views.detail),
            path("old/", include([re_path(r"^(?P<year>[0-9]{4})/$", views.year)])),
        ]
        #- polls/test_views.py
        def test_detail(client):
            client.get("/polls/%d/" % 1)
        def test_year(client):
            client.get("/polls/old/2020/")
    """)
    assert served(repo) == {
        "ANY /polls/{pk}": {"test_detail"},
        "ANY /polls/old/{year}": {"test_year"},
    }
    reached = repo.impacted("polls/views.py::year")
    assert [node for node in reached if "test_" in node] == ["polls/test_views.py::test_year"]


EXPRESS = """
    #- api/store.js
    exports.list = () => [];
    #- api/items.js
    const express = require("express");
    const store = require("./store");
    const router = express.Router();
    router.get("/", (req, res) => {
      res.json(store.list());
    });
    router.route("/:id").put((req, res) => res.end(1));
    module.exports = router;
    #- api/app.js
    const app = require("express")();
    function guard() {}
    function late() {}
    app.get("/open", (req, res) => res.end());
    app.use("/api/items", guard, require("./items"));
    app.use(late);
    #- web/paths.ts
    export const PATHS = { items: "/items" };
    #- web/http.ts
    import axios from "axios";
    export default axios.create({ baseURL: "/api" });
    #- web/items.ts
    import backend from "./http";
    import { PATHS } from "./paths";
    export const list = async () => await backend.get<string[]>(PATHS.items);
    export const save = (id) => backend.put(`${PATHS.items}/${id}`, { url: "/x" });
"""


def test_express_and_axios(make):
    repo = make(EXPRESS)
    assert served(repo) == {
        "GET /open": set(),
        "GET /api/items": {"list"},
        "PUT /api/items/{id}": {"save"},
    }
    assert [n for n in repo.impacted("api/store.js::list") if "web/" in n] == ["web/items.ts::list"]
    repo.edit("api/items.js", "end(1)", "end(2)")
    assert [node for node in repo.impacted() if "web/" in node] == ["web/items.ts::save"]


def test_middleware_reaches_the_routes_after_it(make):
    repo = make(EXPRESS)
    guarded = {node for node in repo.impacted("guard") if node.startswith("http:")}
    assert guarded == {"http:GET /api/items", "http:PUT /api/items/{id}"}
    assert not any(node.startswith("http:") for node in repo.impacted("late"))


def test_hono_and_next(make):
    repo = make("""
        #- src/books.ts
        import { Hono } from "hono";
        export default new Hono().get("/:id{[0-9]+}", (c) => c.text("")).delete((c) => c.text(""));
        #- src/parts.ts
        export { default as books } from "./books";
        #- src/index.ts
        import { Hono } from "hono";
        import { books } from "./parts";
        export const app = new Hono().basePath("/v1");
        app.route("/books", books);
        #- app/(shop)/api/orders/[id]/route.ts
        export async function POST() {}
        #- pages/api/ping/index.ts
        export default function handler() {}
        #- use.ts
        import { app } from "./src";
        export const drop = () => app.request("/v1/books/1", { method: "DELETE" });
        export const order = (id) => fetch("/api/orders/" + id, { method: "post" });
        export const ping = (base) => fetch(`${base}/ping`);
    """)
    assert served(repo) == {
        "GET /v1/books/{id}": set(),
        "DELETE /v1/books/{id}": {"drop"},
        "POST /api/orders/{id}": {"order"},
        "ANY /api/ping": {"ping"},
    }


def test_each_example_keeps_its_own_callers(make):
    server = 'from shared import ok\n@app.get("/health")\ndef health(): return ok()\n'
    test = 'def test_health(client): client.get("/health")\n'
    repo = make(
        {
            "shared.py": "def ok(): ...\n",
            "tests/test_other.py": test,
            **{f"examples/{name}/app.py": server for name in "ab"},
            **{f"examples/{name}/test_app.py": test for name in "ab"},
        }
    )
    assert repo.tests("examples/a/app.py") == ["examples/a/test_app.py"]
    assert repo.tests("ok") == ["examples/a/test_app.py", "examples/b/test_app.py"]


def test_gin(make):
    repo = make("""
        #- go.mod
        module example.com/shop
        #- main.go
        package main

        import (
            "example.com/shop/users"
            "github.com/gin-gonic/gin"
        )

        func main() {
            v1 := gin.Default().Group("/api")
            users.Register(v1.Group("/users"))
        }
        #- users/routes.go
        package users

        import "github.com/gin-gonic/gin"

        func Register(router *gin.RouterGroup) {
            router.GET("/:id", Show)
            router.POST("", Create)
        }

        func Show(c *gin.Context) {}

        func Create(c *gin.Context) {}
        #- client.go
        package main

        import (
            "fmt"
            "net/http"
        )

        func show(id int) { http.Get(fmt.Sprintf("http://localhost:8080/api/users/%d", id)) }

        func create() { http.NewRequest(http.MethodPost, "/api/users", nil) }
    """)
    assert served(repo) == {"GET /api/users/{id}": {"show"}, "POST /api/users": {"create"}}
    reached = repo.impacted("users/routes.go::Show")
    assert [node for node in reached if "client.go::" in node] == ["client.go::show"]
    repo.edit("main.go", '"/users"', '"/people"')
    assert len(repo.findings()) == 2


def test_spring(make):
    repo = make("""
        #- src/main/java/com/example/demo/Paths.java
        package com.example.demo;
        class Paths { static final String API = "/api"; }
        #- src/main/java/com/example/demo/Users.java
        package com.example.demo;
        @RestController
        @RequestMapping(Paths.API + "/users")
        class Users {
          @GetMapping("/{id:[0-9]+}")
          User show(long id) { return null; }

          @RequestMapping(path = {"/new"}, method = RequestMethod.POST)
          void create() {}
        }
        #- src/test/java/com/example/demo/UsersTest.java
        package com.example.demo;
        class UsersTest {
          MockMvc mvc;
          @Test void shows() { mvc.perform(get("/api/users/{id}", 1)); }
        }
        #- web/users.js
        export const create = () => axios.post("/api/users/new");
    """)
    assert served(repo) == {
        "GET /api/users/{id}": {"UsersTest.shows"},
        "POST /api/users/new": {"create"},
    }
    assert "web/users.js::create" in repo.impacted("Users.create")


DJANGO = """
    #- site_/settings.py
    ROOT_URLCONF = "site_.urls"
    #- site_/urls.py
    from django.urls import include, path
    from blog.urls import urlpatterns as posts
    urlpatterns = [path("", include("shop.urls"))] + posts
    #- blog/urls.py
    urlpatterns = [path("posts/", index)]
    #- old/urls.py
    urlpatterns = [path("archive/", index)]
    #- shop/urls.py
    from rest_framework import routers
    router = routers.DefaultRouter()
    router.register("orders", Orders)
    carts = [path("cart/", cart)]
    urlpatterns = [*carts]
    urlpatterns += router.urls
    #- web/cart.ts
    export const cart = () => fetch("/cart/");
"""


def test_a_django_list_that_nothing_mounts_is_not_at_the_root(make):
    repo = make(DJANGO)
    routes = {"/cart", "/orders/{rest...}", "/posts", "/{unmounted...}/archive"}
    assert set(served(repo)) == {f"ANY {each}" for each in routes}
    repo.edit("site_/urls.py", 'path("", include("shop.urls"))', "")
    assert repo.findings() == {"warning broken-route web/cart.ts:1"}


@pytest.mark.parametrize("url", ["`${base()}cart`", "base() + 'cart?full=' + 1"])
def test_a_base_may_end_in_the_slash(make, url):
    repo = make(DJANGO.replace('"/cart/"', url))
    assert served(repo)["ANY /cart"] == {"cart"}


def test_a_relative_url_in_a_constant(make):
    repo = make(DJANGO)
    client = 'const url = "orders/open";\nexport const one = (id) => axios.get(`${url}/${id}`);'
    repo.write({"web/orders.ts": client})
    assert served(repo)["ANY /orders/{rest...}"] == {"one"}


def test_a_function_that_only_makes_a_url_is_followed(make):
    repo = make(
        """
        #- app.py
        @app.get("/api/tags/slug/{slug}")
        def by_slug(slug): ...
        @app.get("/api/tags/{key}")
        def by_key(key): ...
        #- client/routes.py
        prefix = "/api/tags"
        def slug(text):
            "By slug."
            return f"{prefix}/slug/{text}"
        def key(number):
            return f"{prefix}/{number}"
        def either(text):
            if text:
                return "/elsewhere"
            return f"{prefix}/slug/{text}"
        #- client/use.py
        from client import routes
        def read(): client.get(routes.slug("x"))
        def numbered(): client.get(routes.key(1))
        def unsure(): client.get(routes.either("x"))
        #- web/tags.ts
        const tag = "/other", prefix = "/api/tags";
        const routes = { slug: tag => `${prefix}/slug/${tag}` };
        export const load = (text) => fetch(routes.slug(text));
        """
    )
    assert served(repo) == {
        "GET /api/tags/slug/{slug}": {"read", "load"},
        "GET /api/tags/{key}": {"numbered"},
    }


def test_echo_reads_as_gin_does(make):
    repo = make(
        """
        #- main.go
        package main

        import "github.com/labstack/echo/v4"

        func serve() {
            e := echo.New()
            files := e.Group("/file")
            files.GET("/:id", show)
        }

        func address(id string) string { return "http://localhost/file/" + id }

        func load(id string) { http.Get(address(id)) }
        """
    )
    assert served(repo) == {"GET /file/{id}": {"load"}}


def test_a_decorator_may_be_handed_the_method_of_a_router(make):
    repo = make(APP)
    repo.edit("server/users.py", '@router.get("/me")', '@guarded(\n    router.get,\n    "/me",\n)')
    repo.edit("server/users.py", "def load", '@retry(cache.get, "users")\ndef load')
    assert served(repo) == {"GET /api/users/me": {"me"}, "GET /api/users/{user_id}": {"one"}}


@pytest.mark.parametrize(
    ("files", "callers"),
    [
        ({"back/examples/urls.py": "", "back/examples/apps.py": ""}, {"load"}),
        ({"back/app/api/samples/urls.py": ""}, {"load"}),
        ({"back/examples/urls.py": ""}, set()),
        ({"back/examples/blog/urls.py": "", "back/examples/blog/apps.py": ""}, set()),
        ({"back/tests/urls.py": "", "back/tests/apps.py": ""}, set()),
    ],
)
def test_a_part_of_the_product_may_be_named_like_a_folder_of_examples(make, files, callers):
    routes = {next(iter(files)): 'urlpatterns = [path("v1/notes", print)]\n'}
    repo = make({**files, **routes, "web.ts": 'export const load = () => fetch("/v1/notes");\n'})
    assert served(repo).get("ANY /v1/notes", set()) == callers


def test_flask_restful(make):
    repo = make(
        """
        #- api.py
        from flask import Blueprint
        from flask_restful import Api, Resource
        class Bills(Resource):
            def get(self): ...
        blueprint = Blueprint("api", __name__, url_prefix="/api")
        api = Api(blueprint, prefix="/v1")
        api.add_resource(Bills, "/bills", "/bills/<int:id>", endpoint="bills")
        stack.add_resource(Bills, "bucket")
        #- web/bills.js
        export const all = () => fetch("/api/v1/bills");
        """
    )
    assert served(repo) == {"ANY /api/v1/bills": {"all"}, "ANY /api/v1/bills/{id}": set()}
    assert "web/bills.js::all" in repo.impacted("Bills")
    repo.edit("api.py", '"/bills",', '"/invoices",')
    assert repo.findings() == {"warning broken-route web/bills.js:1"}


@pytest.mark.parametrize(
    ("call", "is_reported"),
    [
        ('apiRequest(new URL("api/tags", document.baseURI))', True),
        ('apiRequest(new URL("api/tags", document.baseURI), { method: "PUT" })', False),
        ('putRequest("/api/tags")', False),
        ('presetRequest("/api/tags")', False),
        ('builtRequest("/api/tags")', False),
        ('eitherRequest("/api/tags", { name })', False),
        ('defaultRequest("/api/tags")', False),
        ('api.request({ path: `/api/tags`, method: "GET" }, overrides)', True),
        ('api.request({ path: `/api/tags`, method: "PUT" }, overrides)', False),
        ('http.request({ host: "example.com", path: "/api/tags", method: "GET" })', False),
    ],
)
def test_a_wrapper_of_fetch_keeps_the_method_of_its_caller(make, call, is_reported):
    repo = make(
        """
        #- server.js
        const app = express()
        app.get("/api/tags", list)
        app.put("/api/tags", rename)
        #- web/api.js
        const preset = { method: "PUT" }
        export function apiRequest(url, options = {}) { return fetch(url, { ...options }) }
        export function putRequest(url) { return fetch(url, { method: "PUT" }) }
        export function presetRequest(url) { return fetch(url, { ...preset }) }
        export function builtRequest(url) { return fetch(new Request(url, preset)) }
        export function eitherRequest(url, body) { return !body ? fetch(url) : fetch(url, preset) }
        export function defaultRequest(url, options = preset) { return fetch(url, options) }
        """
    )
    imports = f'import {{ {call.partition("(")[0].partition(".")[0]} }} from "./api.js"'
    repo.commit("Add a page", {"web/page.js": f"{imports}\n{call}\n"})
    repo.edit("server.js", 'get("/api/tags"', 'get("/api/labels"')
    assert repo.findings() == ({"warning broken-route web/page.js:2"} if is_reported else set())


def test_a_parameter_may_be_filled_by_replace(make):
    url = '`/api/users/{id}`.replace(`{${"id"}}`, id)'
    repo = make(APP)
    repo.write({"web/own.ts": f'const own = (id) => api.request({{ path: {url}, method: "GET" }})'})
    assert served(repo)["GET /api/users/{user_id}"] == {"one", "own"}


@pytest.mark.parametrize(
    ("moved", "is_reported"),
    [
        ('func Setup(g *gin.RouterGroup) { g.GET("/:id/content", show) }', False),
        ('func Setup(g *gin.RouterGroup) { g.GET("/:id/text", show) }', True),
        ('func Serve() { g := gin.New(); g.GET("/:id/content", show) }', True),
    ],
)
def test_a_route_may_move_to_a_group_whose_prefix_is_unseen(make, moved, is_reported):
    header = 'package web\nimport "github.com/gin-gonic/gin"\n'
    old = 'func Legacy(g *gin.Engine) { g.GET("/bookmark/:id/content", show) }\n'
    repo = make({"old.go": header + old, "page.js": "fetch(`/bookmark/${id}/content`)\n"})
    repo.write({"old.go": header, "new.go": f"{header}{moved}\n"})
    assert repo.findings() == ({"warning broken-route page.js:1"} if is_reported else set())
