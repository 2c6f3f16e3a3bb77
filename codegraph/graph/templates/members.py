"""Joins the members that templates read to Python's classes.

Where the owner's type is known, or its name suggests one, that decides. Otherwise only a
distinctive name links.
"""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from codegraph.base.memo import memo
from codegraph.base.regex import lazy_regex
from codegraph.graph.keyed.kind import GraphChange, KeyAt, StaleUse, describe_retirement
from codegraph.graph.linker import Budget
from codegraph.graph.schema import Link, node_id, split_id
from codegraph.graph.templates.part import Part
from codegraph.graph.templates.variables import Types
from codegraph.languages.core import expressions as ex
from codegraph.languages.core import facts, values
from codegraph.languages.core.names import word_set
from codegraph.languages.core.source import as_source
from codegraph.languages.core.values import Value
from codegraph.languages.python import steps
from codegraph.languages.templates import names

if TYPE_CHECKING:
    from codegraph.graph.keyed.templates import Kind

_MAX_NAMESAKES = 5
_DISTINCTIVE = lazy_regex(r"(?=.{6})\w*[a-z0-9](?:_\w|[A-Z])\w*")
# The frameworks' own classes have these, so a subclass still does without its own.
_INHERITED = word_set(
    """as_div as_p as_table as_ul auto_id cleaned_data csrf_token errors fields has_next
    has_previous has_other_pages help_text hidden_fields hidden_tag html_name id id_for_label
    initial instance is_anonymous is_authenticated is_bound is_hidden is_valid label_tag
    management_form media next_page_number non_field_errors num_pages object_list page_range pk
    previous_page_number url_name verbose_name visible_fields"""
)
_OF_USERS = word_set(
    """date_joined email first_name get_full_name get_short_name get_username groups is_active
    is_staff is_superuser last_login last_name password username"""
)


def _declared_name(name: str) -> str:
    """Return the field behind Django's `get_FIELD_display`, or else the name itself."""
    found = re.fullmatch(r"get_(\w+)_display", name)
    return found[1] if found else name


class Members(Part):
    """The members that the templates of one snapshot read."""

    def __init__(self, kind: "Kind") -> None:
        super().__init__(kind)
        self._by_name: dict[str, list[str]] = memo()
        self._by_target: dict[str, dict[str, list[Link]]] = memo()

    def _owners(self, read: KeyAt) -> Types:
        return self.kind.variables.types_of(read.path, read.key.detail)

    def _member(self, owner: Value, name: str) -> Value | None:
        if owner.kind not in (values.INSTANCE, values.COLLECTION):
            return None
        if owner.kind == values.INSTANCE and node_id(owner.path, owner.name) not in self.graph:
            return None
        found = (self.evaluator.member(owner, each) for each in (name, _declared_name(name)))
        own = next((each for each in found if each.kind in (values.SYMBOL, values.FIELD)), None)
        return own or (self._model_field(owner, name) if owner.kind == values.INSTANCE else None)

    def _model_field(self, form: Value, name: str) -> Value | None:
        """Return the field that a model form takes from its model."""
        meta = self.evaluator.member(form, "Meta")
        if meta.kind != values.SYMBOL:
            return None
        listed = self._listed_fields(self.evaluator.member(meta, "fields"))
        field = self.evaluator.follow(meta, "model", ex.INSTANCE, name)
        return field if field.kind == values.SYMBOL and (listed is None or name in listed) else None

    def _listed_fields(self, fields: Value) -> list[str] | None:
        """Return the names in a form's `Meta.fields`, or None unless it is a plain list."""
        text = self._source_of(fields).partition("=")[2] if fields.kind == values.SYMBOL else ""
        is_plain = text.strip().startswith(("[", "(")) and not re.search(r"[*+]|\bfor\b", text)
        return re.findall(r"""["'](\w+)["']""", text) if is_plain else None

    def _source_of(self, symbol: Value) -> str:
        start, _, end, _, _ = self.evaluator.definition(symbol).spans[0]
        return as_source(self.files.content(symbol.path) or b"")[start:end].decode()

    def _namesakes(self, name: str) -> list[str]:
        """Return the members of any class that have a name."""
        if name not in self._by_name:
            self._by_name[name] = [
                node_id(path, each.name)
                for wanted in dict.fromkeys((name, _declared_name(name)))
                for path in self.defining(wanted)
                for each in self.files.members_named(path, wanted)
            ]
        return self._by_name[name]

    def _family_of(self, member: str) -> set[str]:
        """Return the class that defines a member, and its bases."""
        return set(self.graph.ancestors(member.rpartition(".")[0]))

    def _links(self, read: KeyAt) -> list[Link]:
        name, owners = read.key.word, self._owners(read).values
        namesakes = self._namesakes(name)
        typed = {node_id(f.path, f.name) for owner in owners if (f := self._member(owner, name))}
        classes = {node_id(each.path, each.name) for each in owners}
        # The owner may be an instance of a subclass, which overrides the member or adds it.
        meant = [
            each
            for each in namesakes
            if each in typed or (classes and classes & self._family_of(each))
        ]
        if typed or meant:
            return [self.kind.link(read, each) for each in meant]
        if not namesakes or len(namesakes) > _MAX_NAMESAKES or values.PLAIN in owners:
            return []
        is_likely = len(namesakes) == 1 and _DISTINCTIVE.fullmatch(name) and name not in _INHERITED
        links = [self.kind.link(read, each) for each in namesakes]
        return links if is_likely else [link._replace(certainty="possible") for link in links]

    def links_from(self, path: str) -> Iterator[Link]:
        reads = list(self.consumed(path, names.MEMBER))
        for read in reads if reads and self.kind.templates.is_template(path) else ():
            yield from self._links(read) if self._namesakes(read.key.word) else ()

    def _reads_of(self, member: str, budget: Budget | None = None) -> Iterator[KeyAt]:
        for key_name in names.member_keys(member):
            reads = self.kind.consumers(key_name, budget)
            yield from (read for read in reads if self.kind.templates.is_template(read.path))

    def dependents(self, node: str, budget: Budget | None) -> Iterator[Link]:
        path, symbol = split_id(node)
        if self.is_application_code(path):
            yield from self._links_by_target(symbol.rpartition(".")[2], budget).get(node, ())

    def _links_by_target(self, member: str, budget: Budget | None) -> dict[str, list[Link]]:
        """Return the links to all members of one name, of which there may be hundreds."""
        if not budget and member in self._by_target:
            return self._by_target[member]
        found: dict[str, list[Link]] = {}
        for read in self._reads_of(member, budget):
            for link in self._links(read):
                found.setdefault(link.target, []).append(link)
        if not budget:
            self._by_target[member] = found
        return found

    def stale_uses(self, before: "Kind", change: GraphChange) -> Iterator[StaleUse]:
        """Yield the reads of the members that a change takes from a class."""
        for name, holder in dict.fromkeys(before.members._in_doubt(self, change)):
            for read in self._reads_of(name):
                if self._is_stale(before.members, change, read, name, holder):
                    path, symbol = split_id(holder)
                    changes = change.real_changes
                    cause = (
                        changes.get(f"{holder}.{name}") or changes.get(holder) or changes.get(path)
                    )
                    # The wording is that of the other checks, so that one change makes one group.
                    message = describe_retirement(changes.get(f"{holder}.{name}"))
                    message = message or f"`{symbol}.{name}` no longer exists"
                    yield StaleUse(read.path, read.key.line, read.key.word, message, cause)

    def _in_doubt(self, new: "Members", change: GraphChange) -> Iterator[tuple[str, str]]:
        """Yield each name that a class of this, the older side, may lose, with the class's id."""
        for path in filter(self.is_application_code, change.paths):
            now = new.files.outline(path).definitions
            for name, old in self.files.outline(path).definitions.items():
                node, kept = node_id(path, name), now.get(name)
                if old.owner and not kept and old.kind != "class":
                    yield old.short_name, node_id(path, old.owner)
                if name.endswith(names.FORM_FIELDS) and kept and node in change.real_changes:
                    fields = Value(values.SYMBOL, path, name)
                    before, after = self._listed_fields(fields), new._listed_fields(fields)
                    dropped = sorted({*(before or ())} - {*after}) if after else ()
                    yield from ((each, node.removesuffix(names.FORM_FIELDS)) for each in dropped)
                if old.kind == "class":
                    lost = old.fields.keys() - (kept.fields if kept else ())
                    yield from ((each, node) for each in sorted(lost) if each.isidentifier())
                    if kept and kept.bases != old.bases:
                        yield from ((each, node) for each in self._inherited_by(node))
                elif (far := old.fields.get(steps.ACCESSOR)) and not (
                    kept and kept.fields == old.fields
                ):
                    related = self.evaluator.held_value(Value(values.SYMBOL, path, name))
                    related = related.others[0] if related.kind == values.COLLECTION else related
                    yield from (
                        [(far, node_id(related.path, related.name))]
                        if related.kind == values.INSTANCE
                        else ()
                    )

    def _inherited_by(self, cls: str) -> Iterator[str]:
        for base in self.graph.ancestors(cls)[1:]:
            yield from (each.rpartition(".")[2] for each in self.graph.with_members(base)[1:])

    def _is_stale(
        self, old: "Members", change: GraphChange, read: KeyAt, name: str, holder: str
    ) -> bool:
        word, owners = read.key.word, self._owners(read)
        if word in _INHERITED or values.PLAIN in owners.values:
            return False
        cause = change.real_changes.get(f"{holder}.{name}")
        is_renamed = cause is not None and cause.change == "renamed"
        if is_renamed and any(self._is_only_assigned(each, word, holder) for each in owners.values):
            return not self._is_set_by_change(old, change, word)
        if any(self._member(owner, word) for owner in owners.values):
            if owners.is_hinted or (not is_renamed and self._is_tested_for(read)):
                return False
            # The template serves several classes, and goes blank for those that lose the member.
            lacking = (each for each in owners.values if not self._member(each, word))
            owners = Types(tuple(each for each in lacking if old._member(each, word)))
            if not owners.values:
                return False
        namesakes = self._namesakes(word)
        # An owner may be an instance of a subclass.
        bases = old.graph.ancestors(holder)[1:] if holder in old.graph else []
        parents = [each for each in owners.values if node_id(each.path, each.name) in bases]
        losers = [each for each in owners.values if each in parents or old._member(each, word)]
        if losers and not any(self._may_still_have(owner, word, namesakes) for owner in losers):
            # A name alone does not tell two classes apart, but templates mostly show models.
            is_clear = not owners.is_hinted or not namesakes or any(map(self.is_model, losers))
            is_of_holder = bool(parents) or any(
                old._comes_from(owner, word, holder) for owner in losers
            )
            return is_clear and is_of_holder and not self._is_set_by_change(old, change, word)
        if losers or namesakes or word in _OF_USERS or not _DISTINCTIVE.fullmatch(name):
            return False
        return not (
            self._is_set_anywhere(change, read) or self._is_set_by_change(old, change, word)
        )

    def _is_only_assigned(self, owner: Value, name: str, holder: str) -> bool:
        """Return whether a model has a name only from an assignment, which no loaded row gets."""
        found = self._member(owner, name)
        is_assigned = found is not None and found.kind == values.FIELD
        return is_assigned and self.is_model(owner) and self._comes_from(owner, name, holder)

    def _is_tested_for(self, read: KeyAt) -> bool:
        """Return whether a template has a condition or a default for a member that it reads."""
        member = rf"\.{read.key.word}\b"
        test = rf"\{{%[-+]? *(?:if|elif|firstof) [^%]{{0,200}}{member}|{member} ?\| ?default"
        return re.search(test, self.files.text(read.path) or "") is not None

    def _comes_from(self, owner: Value, name: str, holder: str) -> bool:
        found = self._member(owner, name)
        ancestors = self.graph.ancestors(node_id(owner.path, owner.name)) if owner.path else []
        return holder in ancestors or bool(
            found and node_id(found.path, found.name) == f"{holder}.{name}"
        )

    def _may_still_have(self, owner: Value, name: str, namesakes: list[str]) -> bool:
        """Return whether a subclass, an outside base or a form's own code may supply a member."""
        if owner.kind != values.INSTANCE:
            return False
        cls, ancestry = node_id(owner.path, owner.name), self.evaluator.ancestry(owner)
        if any(cls in self._family_of(each) for each in namesakes):
            return True
        bases = " ".join(base.name for base in ancestry.external_bases)
        if (name in _OF_USERS and "contrib.auth" in bases) or (
            name == "is_active" and "UserMixin" in bases
        ):
            return True
        for each in ancestry.classes:
            definitions = self.files.outline(each.path).definitions
            if (
                f"{each.name}.__getattr__" in definitions
                or f"{each.name}.__getitem__" in definitions
            ):
                return True
            # A form may add a field as it is made.
            if re.search(rf"""fields\[["']{name}["']\] *=(?!=)""", self._source_of(each)):
                return True
        return False

    def _is_set_by_change(self, old: "Members", change: GraphChange, name: str) -> bool:
        """Return whether a change starts to attach the name to objects, as a view may do."""
        attaching = (
            rf"\.{name} *=(?!=)|setattr\([^,\n]*, *[\"']{name}[\"']|to_attr=[\"']{name}[\"']"
        )
        for path in filter(self.is_application_code, change.paths):
            now, then = (
                len(re.findall(attaching, side.files.text(path) or "")) for side in (self, old)
            )
            if now > then or self.files.mentions(path, facts.ANNOTATES_KEY + name):
                return True
        return False

    def _is_set_anywhere(self, change: GraphChange, read: KeyAt) -> bool:
        """Return whether an attribute, relation, annotation or dictionary key has the name."""
        name = read.key.word
        if any(
            self.files.mentioning(key + name) for key in (facts.ANNOTATES_KEY, steps.RELATES_KEY)
        ):
            return True
        for path in filter(self.is_application_code, self.files.mentioning(name)):
            # A store on any other object most likely wrote to the member that is gone.
            own = f"{ex.STEP}{ex.SELF}{ex.STEP}{name}"
            uses = self.files.uses(path, name)
            if any(use.flags & facts.STORE and use.expression.endswith(own) for use in uses):
                return True
        views = (each.path for each in self.kind.variables.views_of(read.path))
        as_key = re.compile(rf"""["']{name}["'](?::|\] *=(?!=))""")
        paths = filter(self.is_application_code, {*views, *change.paths})
        return any(as_key.search(self.files.text(path) or "") for path in paths)
