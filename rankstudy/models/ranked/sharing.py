"""What the models of one data set have in common is worked out, and kept in memory, once."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from rankstudy.data import Rankings

Key = TypeVar("Key", bound=Hashable)
Result = TypeVar("Result")

_results: WeakKeyDictionary[Rankings, dict[Hashable, Any]] = WeakKeyDictionary()


def shared(make: Callable[[Rankings, Key], Result], data: Rankings, key: Key) -> Result:
    """make(data, key), remembered for as long as the data live."""
    known = _results.setdefault(data, {})
    if (result := known.get((make, key))) is None:
        result = known[make, key] = make(data, key)
    return result
