"""How threads share an estimator: each call sees one state of it, and writers take turns."""

from collections.abc import Callable
from functools import wraps
from threading import Lock
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

Method = TypeVar("Method", bound=Callable[..., Any])
Object = TypeVar("Object")

# Apart from the estimators, which are copied and pickled.
_turns: WeakKeyDictionary[Any, Lock] = WeakKeyDictionary()


def snapshot(estimator: Object) -> Object:
    """A copy that no later change touches."""
    copy = object.__new__(type(estimator))
    copy.__dict__ = estimator.__dict__.copy()
    return copy


def reads(method: Method) -> Method:
    """Runs the method on a snapshot."""

    @wraps(method)
    def call(self: Any, *arguments: Any, **keywords: Any) -> Any:
        return method(snapshot(self), *arguments, **keywords)

    return cast(Method, call)


def writes(method: Method) -> Method:
    """Runs the method on a snapshot, which then takes the estimator's place in one step."""

    @wraps(method)
    def call(self: Any, *arguments: Any, **keywords: Any) -> Any:
        with _turns.setdefault(self, Lock()):
            draft = snapshot(self)
            result = method(draft, *arguments, **keywords)
            self.__dict__ = draft.__dict__
        return self if result is draft else result

    return cast(Method, call)
