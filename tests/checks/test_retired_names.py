"""The search for a distinctive name whose last definition a change takes away.

In each case `«old|new»` marks the edit, and `⚠` each line that must be reported.
"""

import re

import pytest

from codegraph import Change
from codegraph.git.repository import Repository
from support.repo import files_in

EDIT = r"«([^»|]*)\|([^»]*)»"
MODEL = """
    #- app/models/story.rb
    class Story
      def «short_url|brief_url»
      end
    end
"""
VIEW = """
    #- app/views/story.erb
    <a href="<%= story.short_url %>">⚠
"""
SILENT_VIEW = VIEW.replace("⚠", "")
REPORTED = {
    "a method in a template": MODEL + VIEW,
    "a removed method": MODEL.replace("brief_url", "a(b)") + VIEW,
    "a method on an untyped value": MODEL
    + """
    #- app/mail.rb
    def send_it(story)
      story.short_url ⚠
    end
    """,
    "a default of Flask's config": """
    #- app/defaults.py
    «ENABLE_CAPTCHA|USE_CAPTCHA» = False
    #- app/web.py
    from flask import current_app
    if current_app.config.get("ENABLE_CAPTCHA", False): ⚠
        print(os.environ["ENABLE_CAPTCHA"])
    #- app/templates/form.html
    {% if config['ENABLE_CAPTCHA'] %}{% endif %}⚠
    #- entrypoint.sh
    ENABLE_CAPTCHA=1
    """,
    "a setting in Flask's class of them": """
    #- config.py
    class Config:
        «PAGE_SIZE|PER_PAGE» = 25
    #- app/__init__.py
    import quart
    #- app/web.py
    size = app.config["PAGE_SIZE"] ⚠
    #- app/templates/list.html
    {{ config.PAGE_SIZE }}⚠
    """,
    "a Python field on a value that is named after its class": """
    #- app/models.py
    class Project:
        «contact_email|address» = Column(String)
    #- app/forms.py
    class Form:
        contact_email = StringField()
        def save(self, project, other):
            project.contact_email = self.contact_email.data ⚠
            send(g.project.contact_email) ⚠
            send(other.contact_email)
    def typed(project: Form):
        return project.contact_email
    """,
    "a Python field whose old name stays as a key": """
    #- app/models.py
    class Bill:
        «total_price|gross_price» = Column(Float)
        def as_json(self):
            return {"total_price": self.«total_price|gross_price»}
    #- app/forms.py
    def save(bill, data):
        bill.total_price = 1 ⚠
        return data["total_price"]
    """,
    "a Python field on what a library was asked for by its class": """
    #- requirements.txt
    loader
    #- app/models.py
    class Bill:
        «total_price|gross_price» = Column(Float)
    #- app/views.py
    import loader
    from app.models import Bill
    def show(key):
        bill = loader.load(Bill, key)
        return bill.total_price ⚠
    """,
    "a Go field": """
    #- user.go
    package m
    type User struct {
        «DisplayName|Label» string
    }
    #- views/user.html
    {{ if .user }}
      {{ .user.DisplayName }}⚠
    {{ end }} DisplayName {{/* .DisplayName */}}
    """,
    "a key of Laravel's context": """
    #- app/Page.php
    <?php
    return view('page', ['«pageTitle|title»' => 1]);
    #- resources/views/page.blade.php
    @if($pageTitle)⚠
    {{-- $pageTitle --}}
    """,
    "a key that is set by a call": """
    #- ui.go
    package m
    func show() { «view.Set("countUnread", 1)|» }
    #- layout.tmpl
    {{ .countUnread }}⚠
    """,
    "a renamed key that code reads": """
    #- a.py
    def stats():
        return {"«open_count|open_total»": 1}
    #- b.py
    def show(stats):
        return stats["open_count"]⚠
    """,
    "a route's name": """
    #- routes/web.php
    <?php
    Route::get('/', 'A@b')->name('«books.index|books.list»');
    #- nav.blade.php
    {{ route('books.index') }}⚠ {{ route('books.index.all') }}
    {{ route('books.index_all') }}
    """,
    "a function in an event handler": """
    #- cart.js
    function «addItem|add»() {}
    #- cart.html
    <b onclick="addItem(1)">⚠
    addItem</b>
    """,
    "an element id": """
    #- page.html
    <form id="«login-form|sign-in»">
    #- page.js
    document.getElementById("login-form");⚠
    $("#login-form-help");
    """,
    "a renamed CSS class": """
    #- site.css
    .«price-tag|price» { color: red }
    #- Price.tsx
    export const P = () => <b className="big price-tag" />;⚠
    """,
    "a class that a script looks for": """
    #- page.html
    <b class="big «js-copy|js-clip»">
    #- page.js
    document.querySelector(".js-copy");⚠
    """,
    "a CSS variable": """
    #- a.css
    :root { «--brand-color: red;|» }
    #- b.css
    a { color: var(--brand-color) }⚠
    b { color: var(--brand-color, blue) }
    """,
    "a message": """
    #- locales/en.json
    {
      «"sign_out": "Sign out"|»
    }
    #- locales/de.json
    {
      "sign_out": "Abmelden"
    }
    #- menu.js
    t("menu.sign_out");⚠
    """,
    "a setting": """
    #- config/app.yml
    «page_size|per_page»: 20
    #- list.rb
    config.fetch("page_size")⚠
    """,
    "a task": """
    #- Makefile
    «build-docs|docs»:
    #- .github/workflows/ci.yml
    steps:
      - run: make build-docs ⚠
      # make build-docs
    """,
    "a function of a language that is not parsed": """
    #- lib.lua
    function M.«load_user|fetch»(id) end
    #- main.lua
    lib.load_user(1)⚠
    -- lib.load_user(2)
    """,
    "a method that another class has, on a variable named after its own": MODEL
    + VIEW
    + """
    <%= user.short_url %> <%= old_story_tag.short_url %>
    #- b.rb
    class User
      def short_url; end
      def show = @story.short_url ⚠
    end
    """,
    "a renamed column as a symbol": """
    #- db/schema.rb
    t.integer "«star_count|stars»"
    #- app/views/a.erb
    <%= f.hidden_field :star_count %>⚠
    <%= json[:star_count] %>
    """,
    "a method in Slim": MODEL
    + """
    #- a.slim
    - if story.short_url ⚠
      p.link= story.short_url ⚠
      a href=story.short_url Read story.short_url ⚠
      a href="/" Read story.short_url
      = link_to "Read", story,
          title: story.short_url ⚠
      p See #{story.short_url}⚠
      = t("story.short_url")
    / = story.short_url
      = story.short_url
    | a = story.short_url
    javascript:
      a = story.short_url
    """,
    "a method in Haml and Pug": MODEL
    + """
    #- a.haml
    %a{href: story.short_url} Read ⚠
    %p{id: "a"}= story.short_url ⚠
    %p{id: "a"} story.short_url
    -# story.short_url
    #- a.pug
    a(href=story.short_url) Read ⚠
    //- = story.short_url
    """,
    "a method inside a template's string": MODEL
    + '    #- a.erb\n    <%= link_to "At #{story.short_url}" %>⚠\n',
    "a method in Razor": MODEL
    + "    #- a.cshtml\n    <b>@story.short_url</b>⚠\n    a@b.short_url\n",
    "a method on a long line": MODEL + VIEW.replace("<a", "<i></i>" * 500 + "<a"),
    "a method in a site's own docs": MODEL + VIEW.replace("views/", "views/docs/"),
    "a method in a workspace's libs": (MODEL + VIEW).replace("app/", "libs/news/"),
    "a class in configuration": """
    #- src/main/java/shop/AuditFilter.java
    package shop;
    class «AuditFilter|LogFilter» {}
    #- src/main/resources/web.xml
    <filter-class>shop.AuditFilter</filter-class>⚠
    <filter-class>other.AuditFilter</filter-class>
    """,
}
ORDER = """
    #- shop/models.py
    class Order:
        def «total_price|sum_of_lines»(self):
            return sum(line.price for line in self.lines)
"""
ORDER_READ = """
    #- shop/mail.py
    def receipt(order):
        return order.total_price
    #- shop/forms.py
    class Quote:
        total_price = 0
"""
RESPONSE = """
    #- requirements.txt
    requests
    #- api/reply.py
    class Response:
        def «status_code|status»(self):
            return self.parts[0] + 1
    #- api/remote.py
    import requests
    def load(url):
        response = requests.get(url)
        return response.status_code
    def is_good(response):
        return response.status_code == 200
"""
NOT_REPORTED = {
    "a constant and a key of the same name, without Flask": """
    #- retry.py
    «MAX_RETRIES|ATTEMPTS» = 3
    #- job.py
    config = yaml.safe_load(open("job.yml"))
    print(config["MAX_RETRIES"])
    """,
    "a member that a query now supplies": ORDER
    + '    orders = Order.objects.annotate(total_price=Sum("lines__price"))\n'
    + ORDER_READ,
    "a member that a long query supplies": ORDER
    + ORDER_READ
    + "    orders = Order.objects.annotate(\n        total_price=models.Sum(price),\n    )\n",
    "a member that a relation supplies": ORDER
    + ORDER_READ
    + '    order = OneToOneField(Order, related_name="total_price")\n',
    "a library's result": RESPONSE,
    "a library's result, and a namesake": RESPONSE + "    class Log:\n        status_code = 0\n",
    "one word": MODEL.replace("short_url", "link") + SILENT_VIEW.replace("short_url", "link"),
    "defined by a subclass": MODEL
    + SILENT_VIEW
    + "    #- b.rb\n    class B < Story\n      def short_url; end\n    end\n",
    "defined by a macro": MODEL + SILENT_VIEW + "    #- b.rb\n    delegate :short_url, to: :a\n",
    "a library has it": MODEL + SILENT_VIEW + "    #- vendor/a.js\n    a.short_url\n",
    "a served library has it": MODEL + SILENT_VIEW + "    #- static/libs/a.js\n    a.short_url\n",
    "an override": MODEL.replace("»", "»\n        super") + SILENT_VIEW,
    "prose, comments, history and generated files": MODEL
    + """
    #- a.erb
    story.short_url <%# story.short_url %> <!-- <%= story.short_url %> --> <%= t("a.short_url") %>
    #- docs/a.html
    {{ story.short_url }}
    #- db/migrate/1.rb
    def up(story) = story.short_url
    #- b.html
    <!-- Generated by a tool. -->
    {{ story.short_url }}
    #- c.html
    {{ story.short_url }}
    #- .gitattributes
    c.html linguist-generated
    #- spec/a.html
    {{ story.short_url }}
    """,
    "a deleted CSS rule": """
    #- a.css
    «.price-tag { color: red }|»
    #- a.html
    <b class="price-tag">
    """,
    "an id that is now computed": """
    #- page.html
    <form id="«login-form|{{ kind }}-form»">
    #- page.js
    $("#login-form");
    """,
    "a template's own variable": """
    #- a.py
    context = {«"row_count": 1|»}
    #- a.html
    {% for row_count in counts %}{{ row_count }}{% endfor %}
    """,
    "a key that a keyword now passes": """
    #- a.py
    «show({"row_count": 1})|»
    #- b.py
    show(row_count=1)
    #- a.html
    {{ row_count }}
    """,
}


def edited(make, listing):
    """Return a repository with the edits made, and the findings that are expected."""
    files = files_in(listing)

    def side(number):
        return {p: re.sub(EDIT, rf"\{number}", t).replace("⚠", "") for p, t in files.items()}

    repo = make(side(1))
    repo.write(side(2))
    return repo, {
        f"warning stale-reference {path}:{number}"
        for path, text in files.items()
        for number, line in enumerate(text.split("\n"), 1)
        if "⚠" in line
    }


@pytest.mark.parametrize("case", [*REPORTED, *NOT_REPORTED])
def test_a_retired_name_is_reported_only_where_it_is_stale(make, case):
    repo, expected = edited(make, (REPORTED | NOT_REPORTED)[case])
    assert bool(expected) == (case in REPORTED)
    assert repo.findings() == expected


def test_the_message_names_the_new_name_and_its_file(make):
    (finding,) = edited(make, MODEL + VIEW)[0].workspace.check().findings
    assert finding.message == "`short_url` was renamed to `brief_url` in app/models/story.rb"
    assert (finding.cause.line, finding.name) == (2, "short_url")


def test_each_side_of_a_change_is_searched_as_it_is(make):
    repo, expected = edited(make, MODEL + VIEW)
    repo.git("add", "-A")
    repo.edit("app/views/story.erb", "short_url", "brief_url")
    assert (repo.findings(Change.staged()), repo.findings()) == (expected, set())
    repo.git("commit", "-qm", "Rename")
    repo.commit("Mend the view")
    assert repo.findings(Change.diff("HEAD~2..HEAD~")) == expected
    assert repo.findings(Change.diff("HEAD~2..HEAD")) == set()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_any_encoding_is_searched_whatever_git_is_set_to_print(make, encoding):
    repo, _ = edited(make, MODEL)
    repo.write({"é a.erb": "Café\r\n<%= story.short_url %>\r\n".encode(encoding)})
    repo.git("add", "é a.erb")
    repo.git("commit", "-qm", "Add a view")
    for setting in ("grep.lineNumber=true", "grep.column=true", "color.ui=always"):
        repo.git("config", *setting.split("="))
    assert repo.findings() == {"warning stale-reference é a.erb:2"}


@pytest.fixture
def searches(monkeypatch):
    """The runs of `git grep`, in a git that lacks Perl's syntax."""
    start, started = Repository.start, []

    def spy(self, *args):
        if args[0] == "grep":
            started.append(args)
        return start(self, *("--no-such-option" if each == "-P" else each for each in args))

    monkeypatch.setattr(Repository, "start", spy)
    return started


def test_git_is_asked_only_when_a_name_is_retired(make, searches):
    repo, expected = edited(make, MODEL + VIEW + "    #- a.rb\n    puts old_value\n")
    assert repo.findings() == expected
    assert searches
    repo.commit("Rename")
    searches.clear()
    repo.edit("a.rb", "old_value", "new_value")
    assert (repo.findings(), searches) == (set(), [])


def test_a_search_that_is_cut_short_says_so(make, monkeypatch):
    monkeypatch.setattr("codegraph.checks.retired.search.MAX_FILES", 0)
    report = edited(make, MODEL + VIEW)[0].workspace.check()
    assert report.incomplete == ("1 of 1 removed names were not searched for",)


def test_a_file_that_can_no_longer_be_read_retires_nothing(make):
    repo = make({"a.html": '<b id="top-bar">\n', "a.js": '$("#top-bar");\n'})
    repo.write({"a.html": '<b id="top-bar">\n' * 200_000})
    assert repo.findings() == set()
