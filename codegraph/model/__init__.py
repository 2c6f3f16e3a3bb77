"""The values that `Workspace` takes and returns. Each result mirrors a command's JSON."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called during long work with what is being done, how much is done, and the total."""

MINING_STAGE = "Reading history"
