"""Versions in manifests, broken manifests, and languages that are not read."""

import pytest

from codegraph.manifests import ecosystem_of
from codegraph.manifests.versions import versions

POM = """<project><properties><gson>VERSION</gson></properties><dependencies><dependency>
<groupId>a.b</groupId><artifactId>c</artifactId><version>${gson}</version>
</dependency></dependencies></project>"""


@pytest.mark.parametrize(
    ("path", "text", "package"),
    [
        ("package.json", '{"version": "VERSION", "devDependencies": {"a": "^VERSION"}}', "a"),
        ("pyproject.toml", '[project]\ndependencies = ["A_b[c]>=VERSION", "d"]', "a-b"),
        ("pyproject.toml", '[project.optional-dependencies]\nx = ["a==VERSION"]', "a"),
        ("pyproject.toml", '[tool.poetry.dependencies]\na = {version = "VERSION"}', "a"),
        ("requirements/dev.txt", "-r base.txt\na==VERSION  # Pinned.\nb\n", "a"),
        ("setup.py", 'setup(install_requires=["a>=VERSION"])', "a"),
        ("uv.lock", '[[package]]\nname = "a"\nversion = "VERSION"', "a"),
        ("go.mod", "module m\nrequire (\n\ta.com/b vVERSION // indirect\n)", "a.com/b"),
        ("pom.xml", POM, "a.b:c"),
        ("build.gradle", "def v = 'VERSION'\ndependencies { api \"a.b:c:$v\" }", "a.b:c"),
        ("Cargo.toml", '[package]\nname = "x"\n[dependencies]\na = "VERSION"', "a"),
        ("x.csproj", '<P><PackageReference Include="A" Version="VERSION" /></P>', "A"),
        ("Gemfile", "gem 'a', '~> VERSION'", "a"),
    ],
)
def test_the_package_whose_version_differs(path, text, package):
    old, new = (versions(path, text.replace("VERSION", v), ecosystem_of(path)) for v in "12")
    assert (old.problem, new.problem) == (None, None)
    assert [name for name in old.wanted if old.wanted[name] != new.wanted[name]] == [package]


@pytest.mark.parametrize(
    ("path", "sound", "broken"),
    [
        ("tsconfig.json", '{"a": "//", /* Why. */ "b": [1,],}', '{"a" 1}'),
        ("go.mod", "module m\n", "module\n((("),
        ("Cargo.toml", "", "["),
        ("pom.xml", POM, "<project>"),
        ("build.gradle", "a { b '}' } // {", "a {"),
    ],
)
def test_what_counts_as_broken(path, sound, broken):
    assert versions(path, sound, ecosystem_of(path)).problem is None
    assert versions(path, broken, ecosystem_of(path)).problem


APP = """
    #- requirements.txt
    PyYAML==5.4
    requests==2.0
    #- load.py
    import yaml
    def load(text): return yaml.safe_load(text)
    def size(text): return len(text)
    #- use.py
    from load import load
    def use(): return load("")
    #- get.py
    import requests
    #- other/requirements.txt
    pyyaml==4.0
    #- other/tool.py
    import yaml
    #- web/package.json
    {"dependencies": {"dayjs": "1.0.0", "react": "18.0.0"}}
    #- web/clock.ts
    import utc from "dayjs/plugin/utc";
    #- web/view.ts
    import React from "react";
"""


def test_a_new_version_reaches_the_code_that_uses_the_package(make):
    repo = make(APP)
    repo.edit("requirements.txt", "5.4", "6.0")
    impacted = repo.impacted()
    assert set(impacted) == {"load.py", "load.py::load", "use.py", "use.py::use"}
    assert [step.kind for step in impacted["use.py::use"].chain] == ["version", "call"]
    assert "load.py::load" in {node.id for node in repo.workspace.check().summary.impacted}


def test_a_broken_manifest_gives_one_warning_and_a_best_effort(make):
    repo = make(APP)
    repo.edit("web/package.json", '"1.0.0",', '"2.0.0"')
    assert set(repo.impacted()) == {"web/clock.ts"}
    for command in ("status", "impact", "check"):
        done = repo.run(command)
        assert (done.returncode, done.stderr.count("web/package.json is broken")) == (0, 1)


def test_a_language_that_is_not_read_is_counted_and_never_safe(shop):
    shop.commit("Add tools", {"docs/build.zig": "const a = 1;\n", "b.zig": "\n"})
    assert shop.json("status")["unsupported"] == [{"language": "Zig", "files": 2}]
    shop.edit("docs/build.zig", "1", "2")
    assert [spot.path for spot in shop.workspace.impact().unknown] == ["docs/build.zig"]
    assert len(shop.tests()) == 2


def test_go_modules_and_maven_artifacts(make):
    repo = make(f"""
        #- go.mod
        module m
        require a.com/b v1.0.0
        #- use.go
        package m
        import "a.com/b/c"
        func Use() {{ c.Do() }}
        #- pom.xml
        {" ".join(POM.split())}
        #- Use.java
        import a.b.Thing;
        class Use {{ Thing make() {{ return new Thing(); }} }}
    """)
    repo.edit("go.mod", "v1.0.0", "v1.1.0")
    repo.edit("pom.xml", "VERSION", "2")
    assert {"use.go::Use", "Use.java::Use.make"} <= set(repo.impacted())
