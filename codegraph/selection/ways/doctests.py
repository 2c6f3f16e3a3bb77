"""Examples in documentation, which a runner runs as tests. The graph sees only comments there."""

from posixpath import basename, dirname, splitext

from codegraph.graph.schema import Link, split_id
from codegraph.languages import family_of
from codegraph.selection.ways.way import Way


class Doctests(Way):
    KIND = "example"

    def refine(self, node: str, links: list[Link]) -> list[Link]:
        if not self.suite.has_examples():
            return links
        path, name = split_id(node)
        module = splitext(basename(path))[0]
        word = name.rpartition(".")[2] or (
            basename(dirname(path)) if module == "__init__" else module
        )
        naming = self.suite.examples_with(f"{family_of(path)} {word}")
        found = self.to_tests(naming, node, None)
        return [*links, *(each._replace(certainty="possible") for each in found)]
