"""Partwise labels a collection with many labels for the least money."""

from os import PathLike
from typing import TYPE_CHECKING

from api import shapes
from partwise.client import Client
from partwise.transport import ApiError
from pipeline.errors import PartwiseError

if TYPE_CHECKING:
    from partwise.model import Model

__all__ = ["ApiError", "Client", "PartwiseError", "load_model", "shapes"]


def load_model(path: str | PathLike[str]) -> "Model":
    """An exported model.npz, as a scikit-learn classifier. It needs no server."""
    from partwise.model import Model  # scikit-learn is slow to import, and the client needs none.

    return Model(path).fit()
