"""Every Redis key.

A question is named `e<example>p<part>l<label>`, by numbers that never change. One about a whole
example has no `p`, and a checklist no `l` either. The audit's copy of a question begins with `a`.
"""

import re
from functools import lru_cache

from pipeline.bags import ALL, Question
from pipeline.errors import NotFoundError

FORMAT = "partwise:format"  # string: the version of this layout
PROJECTS = "partwise:projects"  # sorted set: project ids, by time of creation
INVITES = "partwise:invites"  # hash: invite -> project id
REQUESTS = "partwise:requests"  # hash: Idempotency-Key -> project id and a digest of the body
SWEPT = "partwise:swept"  # string: present while sweeps run
SERVED = "partwise:served:"  # then a queue, string: present while a Celery worker takes from it
RATE = "partwise:rate:"  # then a kind of request, an address and a minute, string: their count

#: Under `prefix(project)`. Lua scripts get them as `K.name`. "*" marks a family `name:suffix`.
PROJECT_KEYS = {
    "state": "hash: status, money, counters, the spec's numbers, and how far each step has come",
    "spec": "string: JSON of the project's fields",
    # The record
    "events": "stream: answers, undos, settlements, presumptions, rulings, standings, imports...",
    "ledger": "stream: typed entries in millionths, at 1-0, 2-0...; they add up to `spent`",
    "purposes": "hash: why money was spent -> millionths",
    "payouts": "list: JSON {after, through, time, amount} of each batch of ledger entries",
    "payout_keys": "hash: Idempotency-Key -> batch",
    # The crowd
    "tokens": "hash: digest of a worker's token -> worker",
    "workers": "hash: worker -> JSON {held, last, cursor, finished, answers, standing...}",
    "earned": "hash: worker -> millionths",
    "present": "sorted set: workers, by the time until which they count as remaining",
    "tasks": "hash: task number -> JSON {question, worker, price, purpose, expires, answer...}",
    "had": "hash: question and worker -> task number, negated while an undo has put it back",
    "leases": "sorted set: task numbers, by expiry",
    "shifts": "hash: shift number -> JSON {worker, reward, held, left, answers, outcome...}",
    "on_shift": "sorted set: open shifts, by when they count as abandoned",
    # Questions
    "queue": "list: JSON {name, wanted, units, extra, parts, hint} of the plan, best first",
    "recent": "list: questions taken from the queue since the last plan",
    "questions": "hash: question -> JSON {wanted, taken, answers, skips, units, ruled, gold...}",
    "gold": "*`operator` or `promoted`, then `:yes` or `:no`, list: questions to check workers by",
    "open": "sorted set: questions once leased that have room for a worker, oldest first",
    "waiting": "set: questions once leased that aren't settled",
    "aside": "set: questions skipped so often that they await the operator",
    "label_answers": "hash: label, or `all` for checklists -> paid answers",
    "label_spent": "hash: the same -> millionths",
    "reports": "hash: example -> JSON of the newest report that it is broken",
    "withheld": "set: examples that nobody is asked about, since they were reported",
    # Derived from the events
    "tallies": "hash: question -> JSON of its votes",
    "verdicts": "*label, `all` or `audit`, hash: part, `e<example>` or name -> see verdicts.py",
    "skills": "hash: worker -> JSON of their newest review",
    "fresh": "string: present for a moment after each plan",
    "outlook": "string: JSON of the newest plan's advice and audit figures, by label",
    "progress": "list: JSON of the estimated quality, as the spend grew",
    "changed": "hash: label -> the event that last changed its verdicts",
    "trained": "hash: label -> JSON of its newest training",
    "models": "*label, hash: version -> JSON, `<version>.npz` -> the arrays, `kept` -> JSON",
    "graph": "hash: chunk of the sparse graph -> the revision that it was built for",
    # Background work
    "jobs": "hash: import job -> JSON",
    "imports": "list: unfinished import jobs, oldest first",
    "queued": "*duty, string: present while a Celery message for the duty is on its way",
    "running": "*duty, string: a lock, renewed while the duty runs",
    "attempts": "hash: duty -> starts since it last succeeded",
    "errors": "hash: duty -> why it last failed",
}


def prefix(project: str) -> str:
    return f"partwise:project:{project}:"


def type_of(name: str) -> str:
    """The Redis type of one of a project's keys, from its description."""
    found = re.search(
        r"(hash|list|stream|string|(?:sorted )?set): ", PROJECT_KEYS[name.partition(":")[0]]
    )
    assert found, name
    return found[1]


def is_blob_name(name: str) -> bool:
    """Whether it is of the form that the store makes, which can't lead out of its folder."""
    return bool(re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)*", name))


def question_name(question: Question, audit: bool = False) -> str:
    example, part, label = question
    return f"{'a' * audit}e{example}" + f"p{part}" * (part != ALL) + f"l{label}" * (label != ALL)


def is_audit(name: str) -> bool:
    return name.startswith("a")


@lru_cache(maxsize=8192)
def parse_question(name: str) -> Question:
    if not (match := re.fullmatch(r"a?e([0-9]{1,12})(?:p([0-9]{1,12}))?(?:l([0-9]{1,6}))?", name)):
        raise NotFoundError(f"There is no question {name[:40]!r}.")
    return Question(*map(int, match.groups(str(ALL))))
