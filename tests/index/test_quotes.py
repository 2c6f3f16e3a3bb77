"""The lines that every surface quotes from a script or a file of settings hold no value."""

import pytest

from codegraph.languages.core.facts import PROVIDES
from codegraph.languages.keys.env import find_keys
from codegraph.languages.keys.env_values import lines_without_values
from codegraph.languages.keys.source import KeySource


@pytest.mark.parametrize(
    ("form", "text", "shown"),
    [
        ("yaml", "env:\n  KEY:\n    S\n  b: c\n", "env:\n  KEY:\n    …\n  b: c\n"),
        ("yaml", "env:\n  KEY: |\n    S\n\n    S\nb: c", "env:\n  KEY: |\n    …\n\n    …\nb: c"),
        ("yaml", "env:\n  KEY: >-\n    S", "env:\n  KEY: >-\n    …"),
        ("yaml", "env:\n  KEY: S\n    S\nb: c", "env:\n  KEY: …\n    …\nb: c"),
        ("yaml", 'env:\n- "KEY=S\n  S"\n- B\n', 'env:\n- "KEY=…\n  …\n- B\n'),
        ("yaml", "env:\n- value: S\n  name: KEY", "env:\n- value: …\n  name: KEY"),
        ("yaml", "env:\n- name: A\n  value:\n    S", "env:\n- name: A\n  value:\n    …"),
        ("yaml", "env:\n- name: A\n  value: ${B}", None),
        ("yaml", "env:\n- name: A\n  valueFrom:\n    name: b\nwith:\n  value: c", None),
        ("yaml", "- run: A=S pytest\n  shell: bash", "- run: A=…\n  shell: bash"),
        ("shell", 'export KEY="S\nS"\nrun "a"', 'export KEY=…\n…\nrun "a"'),
        ("shell", "if true; then A=S run\n  more\nfi", "if true; then A=…\n  more\nfi"),
        ("shell", 'echo "A=S" >> $GITHUB_ENV\nrun "a"', 'echo "A=…\nrun "a"'),
        ("dockerfile", "ENV KEY=\\\n  S\nRUN a", "ENV KEY=…\n  …\nRUN a"),
        ("dockerfile", "ENV KEY S \\\n  S\nRUN a", "ENV KEY …\n  …\nRUN a"),
        ("dockerfile", "ENV A=S \\\n  B=S", "ENV A=…\n  B=…"),
        ("toml", '[env]\nKEY = """\nS\n"""\n[b]', "[env]\nKEY = …\n…\n…\n[b]"),
        ("json", '{"env": {"KEY":\n  "S"\n}}', '{"env": {"KEY":\n  …\n}}'),
    ],
)
def test_a_value_is_hidden_on_all_its_lines_and_nothing_else_is(form, text, shown):
    keys = find_keys(KeySource(text.encode(), form))
    setters = {(key.word, key.line) for key in keys if key.role == PROVIDES}
    assert setters
    lines = lines_without_values(text, setters, is_yaml=form == "yaml")
    assert "\n".join(lines) == (shown or text)


def test_no_finding_or_search_shows_a_value_below_its_name(make):
    compose = "services:\n  web:\n    environment:\n      MAIL_KEY:\n        hunter2\n"
    repo = make({"mail.py": 'import os\nos.getenv("MAIL_KEY")\n', "compose.yml": compose})
    assert "compose.yml" in repr(repo.workspace.search("environment", semantic=False))
    assert "compose.yml" not in repr(repo.workspace.search("hunter2", semantic=False))
    repo.edit("mail.py", "MAIL_KEY", "SMTP_KEY")
    assert [each.code for each in repo.workspace.check().findings] == ["…"]
