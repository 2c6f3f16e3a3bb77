"""The stored graph: all that wide questions need of a snapshot, kept beside the index.

A *base* is a file of tables that is never changed (`base_files`). The tables are filled by *tasks*,
such as "link this file" or "list this node's dependents", which run the same code as the lazy graph
does. What each task reads is recorded (`reads`, `recording_files`). For another snapshot,
`changes` lists the reads whose answers differ, and `overlay` runs the tasks that made them again.
A task's results are reads of later tasks, so the work stops where a result stays the same.
"""
