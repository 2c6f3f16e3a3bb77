"""Caches for results that are derived from a snapshot's files.

The stored graph keeps what each of its parts has read, to know which parts an edit outdates. A
result that comes from a cache reads nothing, so the cache must report what went into it. All that
linking caches is therefore kept in a `memo` or a `memoized` property. They are a plain dictionary
and a plain attribute, unless reads are being recorded (see `graph/stored/reads`).
"""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, Generic, Self, TypeVar, overload

T = TypeVar("T")

make_recording_memo: ContextVar[Callable[[], dict[Any, Any]] | None] = ContextVar(
    "make_recording_memo", default=None
)
"""Set while reads are recorded."""


def memo() -> dict[Any, Any]:
    """Return an empty cache.

    An entry is taken to rest on all that is read between the lookup that misses it and its
    assignment. So look a key up before computing its value, and assign only the finished value.
    """
    make = make_recording_memo.get()
    return make() if make else {}


class memoized(Generic[T]):
    """A property that is computed once, as `functools.cached_property` is."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute, self._name, self.__doc__ = compute, compute.__name__, compute.__doc__

    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...

    @overload
    def __get__(self, instance: object, owner: type) -> T: ...

    def __get__(self, instance: object, owner: type) -> Any:
        if instance is None:
            return self
        values = attributes = vars(instance)
        if make := make_recording_memo.get():
            if "_memoized" not in attributes:
                attributes["_memoized"] = make()
            values = attributes["_memoized"]
        if self._name not in values:
            values[self._name] = self._compute(instance)
        return values[self._name]
