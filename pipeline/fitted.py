"""What a calculation learns from the collection, kept so that new examples get the same."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

PREFIX = "fit_"


class Fitted:
    """Empty, it learns each value and keeps it. Loaded from arrays, it gives those back.

    So one function both fits and applies, and an exported model can't drift from the service.
    """

    def __init__(self, arrays: Mapping[str, NDArray[Any]] | None = None) -> None:
        stored = (arrays or {}).items()
        self._kept = {n.removeprefix(PREFIX): a for n, a in stored if n.startswith(PREFIX)}
        self._used: set[str] = set()

    def __call__(self, name: str, learn: Callable[[], Any]) -> NDArray[Any]:
        assert name not in self._used, f"two values are called {name}"
        self._used.add(name)
        if name not in self._kept:
            self._kept[name] = np.asarray(learn())
        return self._kept[name]

    def get(self, name: str) -> NDArray[Any] | None:
        return self._kept.get(name)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {PREFIX + name: values for name, values in self._kept.items()}
