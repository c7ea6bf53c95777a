"""HTTP for the client: requests, and refusals as exceptions."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import TracebackType
from typing import Any, Self

import httpx2

from pipeline.errors import PartwiseError


class ApiError(PartwiseError):
    """The server refused, or could not be reached (`status` is then None)."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Transport:
    def __init__(self, url: str, token: str = "") -> None:
        self.url = url.rstrip("/")
        self._http = httpx2.Client(
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=httpx2.Timeout(300, connect=5),
            # A proxy set for the internet can't reach this machine's loopback.
            mounts={"all://127.0.0.1": None, "all://localhost": None},
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def call(self, method: str, path: str, **request: Any) -> Any:
        """Any JSON route under /api/v1."""
        with self._request(method, path, **request) as response:
            return _json(response)

    def stream(self, method: str, path: str, **request: Any) -> Iterator[bytes]:
        """Any route's bytes, as they arrive."""
        with self._request(method, path, **request) as response:
            yield from response.iter_bytes()

    @contextmanager
    def _request(self, method: str, path: str, **request: Any) -> Iterator[httpx2.Response]:
        request["params"] = given(request.get("params", {}))
        try:
            with self._http.stream(method, f"{self.url}/api/v1{path}", **request) as response:
                if not response.is_success:
                    message = _json(response).get("error", response.reason_phrase)
                    raise ApiError(message, response.status_code)
                yield response
        except (httpx2.TransportError, httpx2.InvalidURL) as error:
            raise ApiError(f"Can't reach Partwise at {self.url} ({error}). Is it up?") from error


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _json(response: httpx2.Response) -> dict[str, Any]:
    response.read()
    try:
        return dict(response.json())
    except (TypeError, ValueError):
        code = response.status_code
        raise ApiError(f"{response.url} replied {code}, and not as Partwise does.", code) from None
