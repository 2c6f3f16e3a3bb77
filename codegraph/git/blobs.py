"""Reads file contents out of git."""

from contextlib import suppress

from codegraph.base import processes
from codegraph.git.repository import GitProcess, Repository

MAX_FILE_BYTES = 2_000_000


class UnreadableBlob(Exception):
    """A blob's content cannot be read. The message says why."""


class BlobTooLarge(UnreadableBlob):
    """A blob is over the size limit."""

    def __init__(self) -> None:
        super().__init__(f"larger than {MAX_FILE_BYTES // 1_000_000} MB")


class BlobReader:
    """Reads many blobs through one `git cat-file`, which starts on first use.

    `missing` has the blobs that the clone is known to lack. It is filled at the first miss.
    """

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._cat_file: GitProcess | None = None
        self.missing: set[str] = set()

    def read(self, blob: str, max_bytes: int = MAX_FILE_BYTES) -> bytes:
        """Return a blob's content. Raise if it is missing or too large."""
        if blob not in self.missing:
            content = self._request(blob, max_bytes)
            if content is not None:
                return content
            if not self.missing:
                self.missing.update(self._list_missing())
            self.missing.add(blob)
        raise UnreadableBlob("not in this clone")

    def read_unstaged(self, path: str, max_bytes: int) -> bytes:
        """Read a file of the working tree, for which git has no blob."""
        try:
            with (self._repository.root / path).open("rb") as file:
                content = file.read(max_bytes + 1)
        except OSError as error:
            raise UnreadableBlob(error.strerror) from None
        if len(content) > max_bytes:
            raise BlobTooLarge
        return content

    def start(self) -> GitProcess:
        """Start git unless it runs. A caller with other work to do first need not wait for it."""
        self._cat_file = self._cat_file or self._repository.start("cat-file", "--batch")
        return self._cat_file

    def _request(self, blob: str, max_bytes: int) -> bytes | None:
        running = self.start()
        process = running.process
        assert process.stdin and process.stdout
        with suppress(OSError):  # If git has ended, its answer says so.
            process.stdin.write(f"{blob}\n".encode())
            process.stdin.flush()
        header = process.stdout.readline().split()
        if header[1:] == [b"missing"]:
            self._stop()  # Its error messages would fill a pipe that nobody reads.
            return None
        if len(header) == 3:
            size = int(header[2])
            if size > max_bytes:
                self._stop()  # Quicker than reading it to its end.
                raise BlobTooLarge
            content: bytes = process.stdout.read(size + 1)
            if len(content) > size:
                return content[:-1]
        self._cat_file = None
        running.finish()  # In a partial clone git gives up altogether.
        return None

    def _list_missing(self) -> list[str]:
        """List the objects of HEAD that a partial clone lacks.

        A sparse, partial clone lacks most files, and asking for each would cost a process.
        """
        command = ("rev-list", "--objects", "--no-walk", "--missing=print", "--quiet", "HEAD", "--")
        return (self._repository.try_git(*command) or "").replace("?", "").split()

    def _stop(self) -> None:
        if self._cat_file:
            processes.kill(self._cat_file.process)
            self._cat_file = None

    def close(self) -> None:
        """Stop git. The reader can be used again, and then sees what was fetched meanwhile."""
        self._stop()
        self.missing = set()
