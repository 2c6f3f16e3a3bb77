"""Git's plumbing: snapshots, revisions, blobs and hook installation. It knows no language."""

__all__: list[str] = []
