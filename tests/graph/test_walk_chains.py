"""In a walk's result, each node's chain is its parent's and one more step."""

import pytest

# `b.py` is first reached by an import, which leads no further. Its top level may also call `rate`.
FILES = """
    #- a.py
    def rate(): ...
    class Table:
        def pick(self): return rate()
    #- b.py
    from a import rate
    unknown.pick()
    #- c.py
    import b
    #- d.py
    import c
"""


@pytest.mark.parametrize("depth", [None, 3])
def test_a_chain_extends_its_parents_and_claims_no_more_certainty(make, depth):
    impacted = make(FILES).impacted("a.py::rate", depth=depth)
    chains = {"a.py::rate": ()}
    for node in impacted.values():
        assert node.chain[:-1] == chains[node.chain[-1].from_]
        chains[node.id] = node.chain
    steps = [(step.to, step.certainty) for step in chains["c.py"]]
    assert steps == [("b.py", "resolved"), ("c.py", "possible")]
