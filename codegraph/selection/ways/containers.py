"""A test that boots the application gets its parts from a framework, which finds them unasked."""

import re
from collections.abc import Iterable, Iterator, Sequence

from codegraph.graph.schema import Link, split_id
from codegraph.languages import family_of
from codegraph.selection.ways.way import Way

# What a test, or the base class of some, has if it starts the application.
_BOOTS = {
    "java": r"@(?:SpringBootTest|\w+(?:Mvc|Flux|Jpa|Jdbc|Mongo)Test|ContextConfiguration"
    r"|SpringJUnit\w*Config|Quarkus\w*Test|MicronautTest|HiltAndroidTest)\b|\btestApplication\b",
    "csharp": r"\b(?:WebApplicationFactory|TestServer|DistributedApplicationTestingBuilder"
    r"|\w+From(?:Calling|Entry|Executing)?Assembl\w+|AddMediatR|AddAutoMapper)\b",
    "ruby": r"type: +:(?:request|controller|routing|view|helper|mailer|job|channel)\b|Rack::Test"
    r"|\bAction(?:Dispatch::IntegrationTest|Controller::TestCase|View::TestCase|Mailer::TestCase)"
    r"|(?m:^[ \t]*+(?:get|post|put|patch|delete|visit)[ (])",
    "php": r"\b(?:WebTestCase|KernelTestCase|ApiTestCase|Livewire::test)\b"
    r"|(?:->|(?m:^[ \t]*+))(?:(?:get|post|put|patch|delete)(?:Json)?|artisan)\((?:['\"]/|route\()"
    r"|->artisan\(",
    "typescript": r"\bsupertest\b|@nuxt/test-utils|\.inject\(\{|\bchai-http\b",
}
_REASON = "they start the application, which finds its parts at run time"


class Containers(Way):
    KIND = "framework"

    def scan(self, path: str) -> bool:
        pattern = _BOOTS.get(family_of(path) or "") if self.suite.may_serve_tests(path) else None
        return bool(pattern and re.search(pattern, self.suite.text(path)))

    def guess_for_any(self, changed: Sequence[str]) -> Iterable[Link]:
        by_family = {family_of(split_id(node)[0]): node for node in reversed(changed)}
        # A template or a file of settings may belong to an application in any language.
        for family in _BOOTS:
            if node := by_family.get(family) or by_family.get(None):
                yield from (self.link(each, node, _REASON) for each in self._booting(family))

    def _booting(self, family: str) -> Iterator[str]:
        for path in self.suite.test_code:
            if family_of(path) == family and self.scanned(path):
                yield from self.graph.with_members(path)
