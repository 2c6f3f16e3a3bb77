"""Reading file contents out of git."""

from codegraph.git.repository import Repository, Running

MAX_FILE_BYTES = 2_000_000


class Unreadable(Exception):
    """A blob's content is not to be had. The message says why."""


class TooLarge(Unreadable):
    def __init__(self) -> None:
        super().__init__(f"larger than {MAX_FILE_BYTES // 1_000_000} MB")


class BlobReader:
    """One `git cat-file` for many blobs, started on first use."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._running: Running | None = None

    def read(self, blob: str) -> bytes:
        self._running = self._running or self._repository.start("cat-file", "--batch")
        process = self._running.process
        assert process.stdin and process.stdout
        process.stdin.write(f"{blob}\n".encode())
        process.stdin.flush()
        header = process.stdout.readline().split()
        if len(header) != 3:
            self.close()  # In a partial clone git may have given up altogether.
            raise Unreadable("not in this clone")
        size = int(header[2])
        if size > MAX_FILE_BYTES:
            self.close()  # Quicker than reading it to its end.
            raise TooLarge
        content: bytes = process.stdout.read(size + 1)
        return content[:-1]

    def close(self) -> None:
        if self._running:
            self._running.process.kill()
            self._running.finish()
            self._running = None
