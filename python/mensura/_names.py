"""Labels, ids, tags and partitions are texts in C++. This spells them, and brings them back."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import column_or_1d


def is_gap(value: Any) -> bool:
    """Whether this is None, NaN, NaT or pandas' NA."""
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def text_of(value: Any) -> str:
    """As C++ spells it: a number goes by its value, so 7.0 is 7. A gap is the empty text."""
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return "" if is_gap(value) else str(value)


def as_list(values: Any, name: str) -> list[Any]:
    """The items of a list, a series, an array or a table of one column."""
    for method in ("to_list", "to_pylist"):
        if hasattr(values, method):
            return list(getattr(values, method)())
    if isinstance(values, str | bytes) or not (
        hasattr(values, "__iter__") or hasattr(values, "__array__")
    ):
        raise TypeError(f"{name} must be a list or an array, not {values!r}")
    if not hasattr(values, "__array__"):
        return list(values)
    array = np.asanyarray(values)  # A masked item is None.
    if array.ndim != 1:
        if array.shape[1:] != (1,):
            raise ValueError(f"{name} should be a 1d array, got one of shape {array.shape}")
        array = column_or_1d(array, warn=True)
    return list(array) if array.dtype.kind in "mM" else list(array.tolist())


def _spelled(items: list[Any], name: str) -> dict[Any, str]:
    try:
        distinct = dict.fromkeys(items)
    except TypeError:
        raise ValueError(f"{name}: each row must have one value, and not a list") from None
    spelled = {item: text_of(item) for item in distinct}
    texts = list(filter(None, spelled.values()))
    if len(set(texts)) < len(texts):
        raise ValueError(f"{name}: two different values have the same text, as 1 and '1' have")
    return spelled


def texts_of(values: Any, name: str) -> list[str]:
    """The `text_of` each value."""
    items = as_list(values, name)
    return list(map(_spelled(items, name).__getitem__, items))


def _parsed(texts: Sequence[str], dtype: str) -> NDArray[Any]:
    if dtype == "bool":
        return np.array([["false", "true"].index(text.lower()) for text in texts], dtype=bool)
    return np.array(texts, dtype=object).astype(dtype)


@dataclass(frozen=True)
class Names:
    """The type in which one kind of name came, such as the labels."""

    dtype: str | None = None
    """NumPy's name for it. A saved model keeps this, and nothing else."""
    objects: dict[str, Any] = field(default_factory=dict)
    """By their texts, the values that NumPy has no type for, such as enums and UUIDs. It only
    grows, and is shared by later versions, so that a change does not copy it."""

    def including(self, values: Any, name: str) -> "Names":
        """These names, once `values` have joined them. The first values settle the type."""
        spelled = {
            each: text for each, text in _spelled(as_list(values, name), name).items() if text
        }
        types = set(map(type, spelled))
        given = getattr(values, "dtype", None)
        if isinstance(given, np.dtype) and given.kind in "biufU":
            dtype = "str" if given.kind == "U" else given.name
        elif types <= {str, np.str_}:
            dtype = "object"
        elif types <= {int, float} or types == {bool} or types <= set(np.sctypeDict.values()):
            dtype = np.array(list(spelled)).dtype.name
        else:
            dtype = "object"
        if dtype != "object":
            return Names(self.dtype or dtype, self.objects)
        self.objects.update({text: each for each, text in spelled.items() if type(each) is not str})
        return Names(self.dtype or (dtype if spelled else None), self.objects)

    def only(self, texts: Iterable[str]) -> "Names":
        """Without the objects of any other texts."""
        return Names(
            self.dtype, {text: self.objects[text] for text in texts if text in self.objects}
        )

    def settled_on(self, texts: Sequence[str]) -> "Names":
        """With a type that holds all `texts`. If none is known, that is as a CSV reader finds."""
        for dtype in filter(None, (self.dtype, "int64", "bool", "float64")):
            with suppress(ValueError, OverflowError):
                values = _parsed(texts, dtype)
                if dtype in (self.dtype, "bool") or list(map(str, values)) == list(texts):
                    return Names(dtype, self.objects)
        return Names("object", self.objects)

    def values_of(self, texts: Sequence[str]) -> NDArray[Any]:
        """The values that were spelled so. An empty text is None, in an array of objects."""
        if not all(texts):
            values = np.full(len(texts), None)
            values[list(map(bool, texts))] = self.values_of(list(filter(None, texts)))
            return values
        if self.dtype not in (None, "object"):
            try:
                return _parsed(texts, str(self.dtype))
            except (ValueError, OverflowError):
                pass  # Others have joined them, as texts.
        return np.fromiter(map(self.objects.get, texts, texts), object)
