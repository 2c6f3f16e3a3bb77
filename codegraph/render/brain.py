"""Entities, links and the schema as a person reads them."""

from collections.abc import Sequence

from codegraph.model.brain import EntitiesReport, Entity, Relationship, Schema
from codegraph.render.page import NO_LIMIT, Page, Styled, bold, dim, identifier


def entity(page: Page, found: Entity) -> None:
    page.line(dim(f"{found.label} "), bold(found.name), "  ", identifier(found.id))
    for owner, properties in found.properties_by.items():
        if properties:
            stated = ", ".join(f"{key}={value}" for key, value in properties.items())
            page.paragraph(stated, "  ", dim(f"{owner}: "))
    for reason in found.reasons:
        page.paragraph(reason, "  ")
    if found.similar:
        page.paragraph(", ".join(found.similar), "  ", Styled("Is it the same as ", ("yellow",)))


def entities(page: Page, report: EntitiesReport, limit: int) -> None:
    if not report.entities:
        page.line("No entity matches. `codegraph entity add LABEL NAME` adds one.")
    shown = report.entities[: limit or None]
    for each in shown:
        entity(page, each)
    page.more(len(report.entities) - len(shown), NO_LIMIT)


def link(page: Page, found: Relationship, ends: Sequence[Entity]) -> None:
    names = {each.id: f"{each.label} {each.name}" for each in ends}
    source, target = (names.get(end, end) for end in (found.source, found.target))
    page.line(
        identifier(found.id),
        f" {source} ",
        bold(found.type),
        f" {target}",
        dim(f"  ({found.agent})"),
    )
    page.paragraph(found.reason, "  ")


def schema(page: Page, found: Schema) -> None:
    for heading, counts in (("Labels", found.labels), ("Relationships", found.relationships)):
        page.line(bold(heading))
        page.columns([(["  ", name], [f"{number:,}"]) for name, number in counts.items()])
