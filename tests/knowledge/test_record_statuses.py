"""A decision record's status comes from its status field alone."""

import pytest

from codegraph.knowledge.documents.reading import read_document

BODY = "\n## Context\n\nThe tills have no network.\n\n## Decision\n\nWe keep the figures.\n"


@pytest.mark.parametrize(
    ("head", "status"),
    [
        ("## Status\n\nAccepted. An earlier draft was\nRejected by the board.\n", "accepted"),
        ("## Status\n\nAccepted\n\nIt builds on ADR 3, which was\nSuperseded by 5.\n", "accepted"),
        ("## Status\n\nAccepted\n\nThe HTTP\nstatus: rejected is returned.\n", "accepted"),
        ("## Status\n\nAccepted\nSuperseded by [5](0005.md)\n", "superseded"),
        ("## Status\n\n- [ ] Accepted\n- [x] Proposed\n- [ ] Superseded\n", "proposed"),
        ("## Status: Rejected\n", "rejected"),
    ],
)
def test_the_forms_of_a_status(head, status):
    content = read_document(f"# Keep rates\n\n{head}{BODY}", "docs/adr/0001-rates.md")
    assert content["decision"]["status"] == status
