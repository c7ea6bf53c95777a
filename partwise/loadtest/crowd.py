"""Simulated workers, many to a process. Like the worker's page, they repeat a failed request."""

import asyncio
import json
import random
import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import aiohttp

from partwise.transport import ApiError
from pipeline.evaluation.crowds import Crowd
from pipeline.evaluation.oracle import Oracle

#: As on the worker's page: how soon to ask again when told to wait, and after a failure.
POLL_SECONDS, RETRY_SECONDS, TIMEOUT_SECONDS = 0.7, 0.5, 15
#: A request that fails for this long ends the test.
PATIENCE_SECONDS = 90


@dataclass(frozen=True)
class Habits:
    crowd: Crowd
    #: The mean. Each is between half and one and a half times this.
    think: float = 0
    #: The share of tasks that are left until their lease is over. Half are answered late.
    abandon: float = 0
    lease_seconds: float = 0
    #: The share of replies that are thrown away, so that the request is sent again.
    lose: float = 0
    seed: int = 0


@dataclass
class Trace:
    """What workers saw."""

    #: The body that was accepted, by task.
    accepted: dict[str, dict[str, Any]] = field(default_factory=dict)
    #: When each answer's reply came, and the seconds that it took.
    replies: list[tuple[float, float]] = field(default_factory=list)
    #: The seconds of each spell without a task.
    waits: list[float] = field(default_factory=list)
    #: By HTTP status, or "connection".
    failures: Counter[str] = field(default_factory=Counter)
    abandoned: int = 0

    def add(self, other: "Trace") -> None:
        self.accepted |= other.accepted
        self.replies += other.replies
        self.waits += other.waits
        self.failures += other.failures
        self.abandoned += other.abandoned


@dataclass
class Workplace:
    url: str
    invite: str
    oracle: Oracle
    habits: Habits
    trace: Trace = field(default_factory=Trace)

    def run(
        self, numbers: Iterable[int], going: Callable[[], bool], from_panel: bool = False
    ) -> Trace:
        """Until `going` is false or the work is finished."""

        async def together() -> None:
            async with aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),
                timeout=aiohttp.ClientTimeout(TIMEOUT_SECONDS),
                cookie_jar=aiohttp.DummyCookieJar(),
            ) as session:
                workers = (_Worker(self, session, number, going) for number in numbers)
                await asyncio.gather(*(worker.work(from_panel) for worker in workers))

        asyncio.run(together())
        return self.trace


class _Worker:
    def __init__(
        self,
        place: Workplace,
        session: aiohttp.ClientSession,
        number: int,
        going: Callable[[], bool],
    ) -> None:
        self.place, self.session, self.number, self.going = place, session, number, going
        self.habits, self.trace = place.habits, place.trace
        self.rng, self.headers = random.Random(f"{self.habits.seed} {number}"), dict[str, str]()

    async def work(self, from_panel: bool) -> None:
        await asyncio.sleep(self.rng.random() * self.habits.think)
        name, invite = f"simulated-{self.number}", self.place.invite
        if from_panel:
            joined = await self._post("shifts", {"invite": invite, "participant": name})
        else:
            joined = await self._post("join", {"invite": invite, "worker": name, "secret": name})
        self.headers["Authorization"] = f"Bearer {joined['token']}"
        turn, idle = await self._post("tasks/next", {}), 0.0
        while turn.get("status") != "finished" and self.going():
            if turn["task"]:
                self.trace.waits += [idle] * bool(idle)
                turn, idle = await self._handle(turn["task"]), 0.0
            else:
                await asyncio.sleep(POLL_SECONDS)
                turn, idle = await self._post("tasks/next", {}), idle + POLL_SECONDS
        # Waiting for others to spend the last of the budget is not a wait for work.
        self.trace.waits += [idle] * bool(idle and turn.get("status") != "finished")

    async def _handle(self, task: dict[str, Any]) -> Any:
        if self.rng.random() < self.habits.abandon:
            self.trace.abandoned += 1
            await asyncio.sleep(self.habits.lease_seconds + 0.5)
            if self.rng.random() < 0.5:
                return await self._post("tasks/next", {})
        elif self.habits.think:
            await asyncio.sleep(self.habits.think * self.rng.uniform(0.5, 1.5))
        body, began = self._say(task), time.perf_counter()
        turn = await self._post(f"tasks/{task['id']}/answer", body)
        self.trace.replies.append((time.time(), time.perf_counter() - began))
        if turn["accepted"]:
            self.trace.accepted[task["id"]] = body
        return turn

    def _say(self, task: dict[str, Any]) -> dict[str, Any]:
        """Key parts and checklists are answered without error."""
        body, crowd = self.place.oracle.body(task), self.habits.crowd
        if task["kind"] not in ("part", "label"):
            return body
        truth, name = body["answer"] == "yes", f"{task['example']} {task['part']} {task['label']}"
        hard = crowd.hard and random.Random(name).random() < crowd.hard
        right = 0.5 if hard else crowd.skills[self.number % len(crowd.skills)][truth]
        return {"answer": "yes" if truth == (self.rng.random() < right) else "no"}

    async def _post(self, path: str, body: dict[str, Any]) -> Any:
        url, deadline = f"{self.place.url}/api/v1/{path}", time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            try:
                async with self.session.post(url, json=body, headers=self.headers) as reply:
                    code, content = reply.status, await reply.read()
            except (aiohttp.ClientError, TimeoutError):
                code, content = 0, b""
            if code == 200 and self.rng.random() >= self.habits.lose:
                return json.loads(content)
            if code not in (0, 200, 429, 502, 503, 504):
                raise ApiError(f"{path} got {code}: {content[:300].decode(errors='replace')}", code)
            if code != 200:
                self.trace.failures[str(code or "connection")] += 1
                await asyncio.sleep(RETRY_SECONDS)
        raise ApiError(f"{self.place.url} has not taken a request for {PATIENCE_SECONDS} seconds.")
