"""Finds the file that a template's name means, and the code and templates that name a file."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from posixpath import commonpath, dirname, join, normpath
from typing import TYPE_CHECKING

from codegraph.base.memo import memo
from codegraph.base.regex import lazy_regex
from codegraph.graph.keyed.kind import GraphChange, KeyAt, StaleUse
from codegraph.graph.linker import Budget
from codegraph.graph.schema import Link
from codegraph.graph.templates.part import Part
from codegraph.languages import language_name
from codegraph.languages.templates import names
from codegraph.languages.templates.details import Render
from codegraph.languages.templates.names import HOLE

if TYPE_CHECKING:
    from codegraph.graph.keyed.templates import Kind

_FOLDER = lazy_regex(r"(?:^|/)(?:[\w-]*[_-])?(?:templates?|jinja2?)/")
_JINJA_ENDINGS = (".j2", ".jinja", ".jinja2", ".djhtml")
# Django has templates of these names, which a project's own only replace.
_OF_DJANGO = lazy_regex(
    r"django/forms/"
    r"|admin/(?:(?:auth|edit_inline|includes|widgets)/|(?:actions|app_|base|change_|delete_|filter"
    r"|index|login|nav_sidebar|object_history|pagination|search_form|submit_line)\w*\.html)"
    r"|registration/(?:password_|logged_out)"
)
_LINES_OF_A_CALL = 3


class TemplateFiles(Part):
    """The templates of one snapshot, by the names that code gives them."""

    def __init__(self, kind: "Kind") -> None:
        super().__init__(kind)
        self._matches: dict[tuple[str, bool], list[str]] = memo()
        self._renders: dict[str, list[KeyAt]] = memo()

    def is_template(self, path: str) -> bool:
        """Return whether a file's tags are Python's to render, and not a front end's."""
        is_placed = _FOLDER.search(path) or path.endswith(_JINJA_ENDINGS)
        return bool(is_placed or language_name(path) or self.renders_of(path))

    def is_rendered(self, path: str) -> bool:
        """Return whether the application renders a file, or a template that uses it."""
        reached = [path]
        for each in reached:
            for use in self.renders_of(each):
                if self._link(use, each).certainty == "possible":
                    continue
                if self.is_application_code(use.path):
                    return True
                reached += [] if use.path in reached else [use.path]
        return False

    def named(self, user: str, name: str, *, is_certain: bool = True) -> list[str]:
        """Return the files that a name may mean in the file `user`."""
        if name.startswith(("./", "../")) and not language_name(user):
            path = normpath(join(dirname(user), name))
            return [path] if path in self.files else []
        key = (normpath(name).lstrip("/"), is_certain)
        if key not in self._matches:
            self._matches[key] = self._search(*key)
        # A template may extend the one that it replaces.
        return [path for path in self._matches[key] if path != user]

    def _search(self, name: str, is_certain: bool) -> list[str]:
        ending = name.rpartition(HOLE)[2] or ".html"
        candidates = self.files.ending_with(ending) if "." in ending else []
        pattern = name.replace("[", "[[]").replace("?", "[?]")
        found = [
            path
            for path in candidates
            if any(fnmatchcase(path[root.end() :], pattern) for root in _FOLDER.finditer(path))
        ]
        if found or not is_certain or HOLE in name:
            return found
        # The settings may name any folder, but hardly one inside a folder of templates.
        return [
            path
            for path in candidates
            if f"/{path}".endswith(f"/{name}") and not _FOLDER.search(path)
            if path.endswith((".html", *_JINJA_ENDINGS)) or self.kind.consumed(path)
        ]

    def targets(self, use: KeyAt) -> list[str]:
        """Return the files that a use of a template's name may mean."""
        render = Render(*use.key.detail)
        if not render.is_certain and self.graph.is_test(use.path):
            return []
        return self.named(use.path, render.name, is_certain=render.is_certain)

    def renders_of(self, path: str) -> list[KeyAt]:
        """Return the places that render, extend, include or import a file."""
        if path not in self._renders:
            self._renders[path] = list(self._uses_of(path, None))
        return self._renders[path]

    def _uses_of(self, path: str, budget: Budget | None) -> Iterator[KeyAt]:
        for key_name in dict.fromkeys((names.template_key(path), names.template_key(HOLE))):
            for use in self.kind.consumers(key_name, budget):
                ending = Render(*use.key.detail).name.rpartition(HOLE)[2].rpartition("/")[2]
                if path.endswith(ending) and path in self.targets(use):
                    yield use

    def _link(self, use: KeyAt, target: str) -> Link:
        name, link = Render(*use.key.detail).name, self.kind.link(use, target)
        if HOLE in name:
            is_likely = not re.fullmatch(r"[*/]*\.\w+", name)
        else:  # Of several with one name, the nearest is most likely meant.
            nearness = {each: len(commonpath((each, use.path))) for each in self.targets(use)}
            is_likely = nearness[target] == max(nearness.values())
        return link if is_likely else link._replace(certainty="possible")

    def links_from(self, path: str) -> Iterator[Link]:
        for use in self.consumed(path, names.TEMPLATE):
            yield from (self._link(use, target) for target in self.targets(use))

    def dependents(self, path: str, budget: Budget | None) -> Iterator[Link]:
        uses = self._uses_of(path, budget) if budget else self.renders_of(path)
        return (self._link(use, path) for use in uses)

    def stale_uses(
        self, before: "Kind", change: GraphChange, removed: Sequence[str]
    ) -> Iterator[StaleUse]:
        """Yield the places that name a template which the change deletes or moves."""
        for path in removed:
            cause = change.real_changes.get(path)
            for key_name in dict.fromkeys((names.template_key(path), names.template_key(HOLE))):
                for use in self.kind.consumers(key_name):
                    render = Render(*use.key.detail)
                    if render.is_optional or path not in before.templates.targets(use):
                        continue
                    if self.is_new_in_test(before, change, use) or self._is_packaged(render.name):
                        continue
                    for user, line, name in self._stale_places(use, path):
                        message = f"the template `{name}` no longer exists"
                        if cause and cause.counterpart:
                            message += f": it moved to {cause.counterpart}"
                        yield StaleUse(user, line, name, message, cause)

    def _stale_places(self, use: KeyAt, removed: str) -> Iterator[tuple[str, int, str]]:
        """Yield the path and line of what is stale about a use, with the template's name."""
        name = Render(*use.key.detail).name
        start, _, end = name.partition(HOLE)
        if HOLE not in name or (start, end[:1]) == ("", "/"):
            if not self.targets(use):
                yield use.path, use.key.line, name.removeprefix(f"{HOLE}/")
            return
        # A helper builds the name from a word that its callers pass.
        whole = removed[list(_FOLDER.finditer(removed))[-1].end() :]
        if self.named(use.path, whole) or not language_name(use.path):
            return
        word = re.escape(whole.removeprefix(start).removesuffix(end))
        for call in self.graph.dependents(self.kind.node_at(*use)):
            if call.kind == "call" and call.certainty != "possible" and call.path and call.line:
                for line in range(call.line, call.line + _LINES_OF_A_CALL):
                    if re.search(rf"""["']{word}["']""", self.files.quote(call.path, line)):
                        yield call.path, line, whole
                        break

    def _is_packaged(self, name: str) -> bool:
        """Return whether an installed package most likely has a template of this name too."""
        folder, separator, _ = name.partition("/")
        applications = self.setting_text("INSTALLED_APPS")
        if _OF_DJANGO.match(name):
            return bool(applications)
        if not separator or self.files.ending_with(f"{folder}/__init__.py"):
            return False
        # As in "rest_framework" or "allauth.account".
        listed = re.search(r"(?s)INSTALLED_APPS\b[^\])]*", applications)
        return bool(
            listed
            and re.search(rf"""["'](?!django\.)(?:[\w.]+\.)?{re.escape(folder)}["']""", listed[0])
        )

    def stale_macros(self, before: "Kind", change: GraphChange) -> Iterator[StaleUse]:
        """Yield the imports and calls of the macros that a change takes from a template."""
        for path in filter(self.files.__contains__, change.paths):
            kept = {key.name for _, key in self.provided(path, names.MACRO)}
            for _, lost in before.templates.provided(path, names.MACRO):
                if lost.name in kept:
                    continue
                imports = self.kind.consumers(lost.name)
                uses = [use for use in imports if path in self.named(use.path, use.key.detail)]
                if lost.detail:  # A macro, which no view supplies in its place.
                    own = names.key_name(names.VARIABLE, lost.word)
                    uses += [use for use in self.kind.consumers(own) if self._sees(use.path, path)]
                    members = self.kind.consumers(names.key_name(names.MEMBER, lost.word))
                    uses += [use for use in members if self._inherits_import(use, path)]
                message = f"`{lost.word}` is no longer defined in {path}"
                for user, key in uses:
                    yield StaleUse(
                        user, key.line, lost.word, message, change.real_changes.get(path)
                    )

    def _inherits_import(self, member: KeyAt, imported: str) -> bool:
        """Return whether the `forms` of `forms.field` is what a layout above imports a file as."""
        alias = re.compile(rf"\bimport\b.*\bas\s+{re.escape(member.key.detail)}\b")
        layouts = [member.path] if member.key.detail.isidentifier() else []
        for layout in layouts:
            for use in self.consumed(layout, names.TEMPLATE):
                line = self.files.quote(layout, use.key.line)
                if alias.search(line):
                    return imported in self.targets(use)
                if re.search(r"\bextends\b", line):
                    layouts += [each for each in self.targets(use) if each not in layouts]
        return False

    def _sees(self, template: str, other: str) -> bool:
        """Return whether a template is `other`, or extends or includes it."""
        named = (self.targets(use) for use in self.consumed(template, names.TEMPLATE))
        return template == other or any(other in targets for targets in named)
