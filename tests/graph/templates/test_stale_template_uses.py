"""What a change leaves stale in templates, and in the Python code that serves them."""

import pytest

from support.sites import BLOG, GALLERY

MODELS, VIEWS, TAGS = "gallery/models.py", "gallery/views.py", "gallery/templatetags/frames.py"
PAGES = "gallery/templates/gallery"
POSTS = "blog/posts/views.py"


def stale(repo):
    """Return the stale references, each as its file's name and its line."""
    found = (each for each in repo.workspace.check().findings if each.kind == "stale-reference")
    return {f"{each.path.rpartition('/')[2]}:{each.line}" for each in found}


def change(repo, path, old, new):
    if old is None:
        repo.git("rm", "-q", path)
    else:
        repo.edit(path, old, new)


GALLERY_EDITS = {
    "a short name, where the type is known": (
        (MODELS, "def size(self): ...\n    def ins", "def area(self): ...\n    def ins"),
        "detail.html:2 card.html:3 all.html:1 edit.html:2",
    ),
    "a short name, where the variable is called after the class": (
        (
            MODELS,
            "class Room(models.Model):\n    def size",
            "class Room(models.Model):\n    def area",
        ),
        "all.html:3",
    ),
    "a field, through `with`": (
        (MODELS, "name = models.TextField()\n    def born", "alias = 1\n    def born"),
        "detail.html:4",
    ),
    "a method, through `include` and a generic view": (
        (MODELS, "def born", "def birth"),
        "card.html:1 painter_detail.html:1",
    ),
    "a distinctive name of an unknown owner": (
        (MODELS, "insured_value", "worth"),
        "label.html:1 welcome.txt:1",
    ),
    "a field with choices": (
        (MODELS, "style =", "school ="),
        "detail.html:6 edit.html:1 forms.py:9",
    ),
    "a field that a form no longer lists": (("gallery/forms.py", ', "style"', ""), "edit.html:1"),
    "the far side of a relation": ((MODELS, '"works"', '"pieces"'), "card.html:2"),
    "a variable of the context": ((VIEWS, '"caption"', '"subtitle"'), "detail.html:7"),
    "the name of a generic view's list": ((VIEWS, '"rows"', '"items"'), "all.html:1"),
    "a context processor's variable": (("gallery/processors.py", "house_name", "x"), "base.html:1"),
    "a function that is no context processor": (("gallery/processors.py", "motto", "x"), ""),
    "a filter": ((TAGS, "gilded", "golden"), "detail.html:3 test_card.py:5"),
    "a tag's name": ((TAGS, "opening_hours", "open"), "base.html:2"),
    "the function of a named tag": ((TAGS, "def hours", "def times"), ""),
    "an inclusion tag": ((TAGS, "def label", "def plaque"), "detail.html:8"),
    "a library": (
        (TAGS, None, None),
        "base.html:1 base.html:2 detail.html:1 detail.html:3 detail.html:8 test_card.py:5",
    ),
    "a `load`": ((f"{PAGES}/detail.html", "{% load frames %}", ""), "detail.html:3 detail.html:8"),
    "a rendered template": ((f"{PAGES}/detail.html", None, None), "views.py:11"),
    "a class's template": ((f"{PAGES}/all.html", None, None), "views.py:16"),
    "a generic view's own template": ((f"{PAGES}/painter_detail.html", None, None), "views.py:18"),
    "an included template": ((f"{PAGES}/card.html", None, None), "detail.html:5 test_card.py:5"),
    "an inclusion tag's template": ((f"{PAGES}/label.html", None, None), "frames.py:11"),
    "an extended template": (("gallery/templates/base.html", None, None), "detail.html:1"),
    "a template that a helper names": (
        ("gallery/templates/mails/welcome.txt", None, None),
        "mail.py:7",
    ),
    "a template that a package has too": (
        ("gallery/templates/admin/base_site.html", None, None),
        "",
    ),
    "a template of an installed application": (
        ("gallery/templates/compressor/js.html", None, None),
        "",
    ),
    "the project's own page for the admin": (
        ("gallery/templates/admin/figures.html", None, None),
        "report.html:2",
    ),
    "a URL name with a namesake in another application": (
        ("gallery/urls.py", 'name="detail"', 'name="one"'),
        "all.html:2 test_detail.py:4",
    ),
    "a URL name in a setting": (("site/urls.py", "sign-in", "log-in"), "settings.py:3"),
    "an application's namespace": (
        ("gallery/urls.py", '"art"', '"arts"'),
        "all.html:2 base.html:3 views.py:6 test_detail.py:4 test_catalogue.py:4",
    ),
    "an include's namespace": (("site/urls.py", '"store"', '"market"'), "base.html:4"),
    "a router's base name": (
        ("gallery/api.py", ", Paintings)", ', Paintings, basename="art")'),
        "test_api.py:4 test_api.py:5",
    ),
    "a view set's action": (("gallery/api.py", "lend_out", "lend"), "test_api.py:5"),
    "a route's path": (("gallery/urls.py", "all/", "every/"), ""),
}
BLOG_EDITS = {
    "an endpoint's function": ((POSTS, "def latest", "def newest"), "views.py:7 feed.xml:1"),
    "an endpoint's name": ((POSTS, '"atom"', '"rss"'), "latest.html:8"),
    "the function of a named endpoint": ((POSTS, "def feed", "def atom_feed"), ""),
    "a blueprint": (
        ("blog/posts/__init__.py", '"posts"', '"notes"'),
        "__init__.py:9 feed.xml:1 latest.html:8",
    ),
    "a macro, imported by name": (
        ("blog/templates/macros.html", "macro badge", "macro tag"),
        "latest.html:1 latest.html:3 macros.html:2",
    ),
    "a macro of an imported file": (
        ("blog/templates/macros.html", "pager", "pages"),
        "latest.html:4",
    ),
    "a method, through `set`": (("blog/models.py", "lead", "intro"), "latest.html:5"),
    "an attribute": (("blog/models.py", "slug", "path"), "latest.html:6"),
    "a keyword of the context": ((POSTS, "heading=", "title="), "latest.html:3"),
    "a decorated filter": ((POSTS, '"ago"', '"since"'), "latest.html:6"),
    "an assigned filter": (("blog/__init__.py", '["shorten"]', '["cut_off"]'), "macros.html:1"),
    "a global": (("blog/__init__.py", "today=", "day="), "latest.html:8"),
    "a template that may be missing": (("blog/templates/banner.html", None, None), ""),
    "a template that is not HTML": (("blog/templates/feed.xml", None, None), "views.py:15"),
}


@pytest.mark.parametrize(
    ("listing", "edits"), [(GALLERY, GALLERY_EDITS), (BLOG, BLOG_EDITS)], ids=["Django", "Flask"]
)
def test_each_retired_name_is_reported_at_exactly_its_uses(make, listing, edits):
    repo, found = make(listing), {}
    for case, (edit, _) in edits.items():
        change(repo, *edit)
        found[case] = stale(repo)
        repo.git("reset", "-q", "--hard")
    assert found == {case: set(places.split()) for case, (_, places) in edits.items()}


BORN = "    def born(self): ...\n"
REPLACEMENTS = {
    "a base class has the member": [
        (MODELS, BORN, ""),
        (
            MODELS,
            "class Painter(models.Model)",
            f"class Person(models.Model):\n{BORN}\nclass Painter(Person)",
        ),
    ],
    "a subclass has the member": [(MODELS, BORN, f"\nclass Master(Painter):\n{BORN}")],
    "a view attaches the member": [
        (MODELS, BORN, ""),
        (VIEWS, "    ctx[", "    painter.born = 1\n    ctx["),
    ],
    "a context processor gives the variable": [
        (VIEWS, '    ctx["caption"] = "Oil"\n', ""),
        ("gallery/processors.py", '"Ours"', '"Ours", "caption": "Oil"'),
    ],
    "a helper may give the variable": [
        (VIEWS, 'ctx["caption"] = "Oil"', "ctx.update(extras(request))")
    ],
    "a package's library may have the filter": [
        (TAGS, "@register.filter\n", ""),
        (f"{PAGES}/detail.html", "load frames", "load frames gilding"),
        ("tests/test_card.py", "load frames", "load frames gilding"),
    ],
    "a package's routes may have the name": [
        ("site/urls.py", 'views.sign_in, name="sign-in"', 'include("allauth.urls")')
    ],
    "a new test checks that the name is gone": [
        ("gallery/api.py", "lend_out", "lend"),
        ("tests/test_api.py", "lend-out", "lend"),
        (
            "tests/test_detail.py",
            "    client.get",
            '    reverse("api:painting-lend-out")\n    client.get',
        ),
    ],
}


def test_a_name_that_something_else_now_supplies_is_not_stale(make):
    repo, found = make(GALLERY), {}
    for case, edits in REPLACEMENTS.items():
        for edit in edits:
            change(repo, *edit)
        found[case] = stale(repo)
        repo.git("reset", "-q", "--hard")
    assert found == {case: set() for case in REPLACEMENTS}


def test_a_template_may_move_to_another_folder_of_templates_but_not_within_one(make):
    repo = make(GALLERY)
    (repo.root / "templates").mkdir()
    repo.git("mv", "gallery/templates/base.html", "templates/base.html")
    assert stale(repo) == set()
    repo.git("mv", "templates/base.html", f"{PAGES}/base.html")
    [finding] = repo.workspace.check().findings
    assert (
        finding.message
        == f"the template `base.html` no longer exists: it moved to {PAGES}/base.html"
    )


def test_patterns_that_a_file_wraps_in_a_namespace_leave_the_later_ones_outside(make):
    repo = make("""
        #- settings.py
        ROOT_URLCONF = "urls"
        #- urls.py
        from django.urls import include, path
        urlpatterns = [path("a", view, name="books.index")]
        urlpatterns = [path("", include((urlpatterns, "app")))]
        urlpatterns += [path("b", view, name="login")]
        #- templates/page.html
        {% url "app:books.index" %}
        {% url "login" %}
    """)
    repo.edit("urls.py", '"app"', '"site"')
    assert stale(repo) == {"page.html:1"}


def test_a_variable_that_is_called_after_several_classes_is_the_model(make):
    repo = make("""
        #- models.py
        from flask_login import UserMixin
        class User(UserMixin, db.Model):
            username = db.Column()
        #- schemas.py
        class User:
            username: str
        #- templates/page.html
        {{ current_user.username }}
    """)
    repo.edit("schemas.py", "username", "login")
    assert stale(repo) == set()
    repo.git("reset", "-q", "--hard")
    repo.edit("models.py", "username", "login")
    assert stale(repo) == {"page.html:1"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_template_counts_however_it_is_saved(make, encoding):
    repo, path = make(GALLERY), f"{PAGES}/card.html"
    repo.commit("Save on Windows", {path: repo.read(path).replace("\n", "\r\n").encode(encoding)})
    repo.edit(MODELS, '"works"', '"pieces"')
    assert stale(repo) == {"card.html:2"}


def test_a_template_that_no_longer_parses_is_a_blind_spot_and_loses_no_macro(make):
    repo = make(BLOG)
    repo.edit("blog/templates/macros.html", "macro badge(text) %}", "macro badge(text")
    report = repo.workspace.check()
    assert not report.findings
    assert [(each.path, each.line) for each in report.unknown] == [
        ("blog/templates/macros.html", 1)
    ]


def test_a_template_that_serves_two_classes_is_stale_when_one_loses_a_member(make):
    repo = make("""
        #- models.py
        class Book:
            def title(self): return 1
            def cover(self): return 2
        class Film:
            def title(self): ...
            def cover(self): ...
        #- views.py
        from django.shortcuts import render
        from models import Book, Film
        def book(request): return render(request, "item.html", {"item": Book()})
        def film(request): return render(request, "item.html", {"item": Film()})
        #- templates/item.html
        {{ item.title }}
        {% if item.cover %}{{ item.cover }}{% endif %}
    """)
    for old, new, places in (
        ("    def title(self): return 1\n", "", {"item.html:1"}),
        ("    def cover(self): return 2\n", "", set()),
        ("cover(self): return", "jacket(self): return", {"item.html:2"}),
    ):
        repo.edit("models.py", old, new)
        assert stale(repo) == places
        repo.git("reset", "-q", "--hard")


def test_a_view_that_queries_its_model_types_its_template_despite_a_forgotten_assignment(make):
    repo = make("""
        #- models.py
        from django.db import models
        class Post(models.Model):
            teaser = models.TextField()
            def save(self):
                self.teaser = "a"
        #- views.py
        from django.views.generic import DateDetailView
        from models import Post
        class Page(DateDetailView):
            def get_queryset(self):
                return Post.objects.all()
        #- templates/blog/post_detail.html
        {{ object.teaser }}
    """)
    repo.edit("models.py", "    teaser =", "    lead =")
    assert stale(repo) == {"models.py:5", "post_detail.html:1"}


def test_an_inherited_query_method_does_not_give_the_rows_of_another_model(make):
    repo = make("""
        #- models.py
        from django.db import models
        class PostQuery(models.QuerySet):
            def public(self): return self.filter()
        class EventQuery(PostQuery): ...
        class Post(models.Model):
            title = models.TextField()
            objects = PostQuery.as_manager()
        class Event(models.Model):
            title = models.TextField()
            objects = EventQuery.as_manager()
        #- views.py
        from django.shortcuts import render
        from models import Event, Post
        def home(request):
            found = {"events": Event.objects.public(), "posts": Post.objects.public()}
            return render(request, "home.html", found)
        #- templates/home.html
        {% for event in events %}{{ event.title }}{% endfor %}
        {% for post in posts %}{{ post.title }}{% endfor %}
    """)
    repo.edit("models.py", "Post(models.Model):\n    title", "Post(models.Model):\n    heading")
    assert stale(repo) == {"home.html:2"}


def test_a_macro_is_followed_through_the_import_of_a_layout(make):
    repo = make(
        """
        #- templates/forms.html
        {% macro field(form) %}{% endmacro %}
        #- templates/base.html
        {% import "forms.html" as forms %}
        #- templates/wide.html
        {% extends "base.html" %}
        #- templates/edit.html
        {% extends "wide.html" %}
        {{ forms.field(form) }}
        {{ other.field }}
        #- templates/alone.html
        {{ forms.field }}
        """
    )
    repo.edit("templates/forms.html", "field", "row")
    assert repo.findings() == {"warning stale-reference templates/edit.html:2"}
