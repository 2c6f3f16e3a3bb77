"""The one list of checks."""

from codegraph.checks import CHECKS, load_check
from codegraph.model.changes import FINDING_KINDS


def test_each_check_is_of_a_described_kind():
    assert list(CHECKS) == list(FINDING_KINDS)


def test_each_check_is_a_module_named_for_its_kind():
    assert [load_check(kind).KIND for kind in CHECKS] == list(CHECKS)
