"""The operator's word: on questions, as gold, and on examples that workers reported."""

import json
from collections.abc import Mapping
from typing import Any, Literal

from pipeline.bags import Question
from pipeline.crowd.prices import Terms
from pipeline.store import keys
from pipeline.store.connection import Project

#: A lease may look through all of a project's gold.
MAX_GOLD = 1000


def set_aside(project: Project) -> list[str]:
    return sorted(project.redis.smembers(project.key("aside")), key=keys.parse_question)


def rule_set_aside(project: Project, question: str, answer: str) -> None:
    project.run("rule", "aside", json.dumps([(question, answer, "")]), MAX_GOLD)


def rule(project: Project, answers: Mapping[Question, tuple[str, Terms]], as_gold: bool) -> None:
    """Each answer becomes its question's verdict, whatever the crowd said."""
    rulings = [
        (keys.question_name(q), said, terms.stored()) for q, (said, terms) in answers.items()
    ]
    project.run("rule", "gold" if as_gold else "any", json.dumps(rulings), MAX_GOLD)


def gold(project: Project) -> list[tuple[Question, str]]:
    """The operator's, with their answers."""
    lists = {answer: project.key("gold", f"operator:{answer}") for answer in ("yes", "no")}
    names = ((n, answer) for answer, key in lists.items() for n in project.redis.lrange(key, 0, -1))
    return sorted((keys.parse_question(name), answer) for name, answer in names)


def reports(project: Project) -> list[dict[str, Any]]:
    """Those that await the operator come first, and then the newest."""
    found = map(json.loads, project.redis.hvals(project.key("reports")))
    return sorted(found, key=lambda report: ("excluded" in report, -report["time"]))


def judge_report(project: Project, example: int, outcome: Literal["exclude", "restore"]) -> None:
    project.run("judge_report", example, outcome)
