"""Decision traces: why code is the way it is, attached to that code as it is today.

A trace holds an intent, constraints, an action and a justification. It is either mined from a
commit, or recorded as an entry in memory by a person, an agent, a review thread or a document.

How a commit becomes a trace:

1. `backlog` lists the commits that are not mined yet and passes them to `mining`. A hook leaves a
   long list to `background_mining`.

2. `mining` skips housekeeping and bulk changes. It takes the intent and the reason from the
   commit's own words: its message, changelog lines, added comments and test names.

3. `pieces` cuts the patch into pieces, each stored as `fingerprints`: hashes of three tokens in a
   row, which survive reformatting. No line number of today's code is stored.

4. `commit_store` saves the result in the index, from where it can be deleted and mined again.

How a trace finds its code:

1. `History.lineage` follows a file or symbol through the renames seen while mining, and through
   the moves that took this very code along.

2. `commit_places` looks for each piece's fingerprints in those files (`matching`). Where enough of
   them are still together, in a definition that the commit changed (`scopes`), the symbol around
   them is an anchor. A trace whose code is gone has no anchor.

3. A recorded trace stores the id of its symbol and a sample of its fingerprints. If the id is gone,
   the most similar symbol takes its place (`recorded`, `Locator.follow`).

`lookup.Traces` is the entry point, for one reader and one snapshot. `shown_commits` hides what the
reader may not see, `building` makes a trace with its `votes` and `implicit_votes`, and `ranking`
orders the traces on the code asked about.
"""

__all__: list[str] = []
