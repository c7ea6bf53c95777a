import io
import json

import pytest
from pyarrow import parquet

from tests.support import plain


def test_labels_has_a_row_for_every_pair_before_any_answer(operator):
    exported = operator.running(plain(2), labels=[{"name": "a"}, {"name": "b"}]).export("labels")
    assert list(exported[0])[:5] == ["example", "label", "probability", "value", "source"]
    assert [tuple(row.values()) for row in exported] == [
        (example, label, "0.250000", "0", "model", "", "")
        for example in ("x0", "x1")
        for label in "ab"
    ]


def test_every_format_has_the_same_labels_and_evidence(operator):
    project = operator.running(
        [{"id": "007", "parts": ["No.", "It is here."]}, {"id": "b", "text": "No."}]
    )
    project.work([project.join("w")], lambda task: "yes" if "here" in task["text"] else "no")
    expected = [
        ("007", "a", 1.0, 1, "crowd", 1, "It is here."),
        ("b", "a", 0.0, 0, "crowd", None, None),
    ]
    table = parquet.read_table(io.BytesIO(project.file("export/labels.parquet"))).to_pylist()
    assert [tuple(row.values()) for row in table] == expected
    assert [(row["evidence_part"], row["evidence"]) for row in project.export("labels")] == [
        ("1", "It is here."),
        ("", ""),
    ]
    first, second = map(json.loads, project.file("export/labels.jsonl").splitlines())
    assert (first["id"], first["labels"], second["labels"]) == ("007", ["a"], [])
    assert first["details"][0]["evidence"] == {"part": 1, "text": "It is here."}
    task = json.loads(project.file("export/labels.json"))[0]
    choices, span = (result["value"] for result in task["predictions"][0]["result"])
    assert (choices, task["data"]["text"][span["start"] : span["end"]]) == (
        {"choices": ["a"]},
        "It is here.",
    )
    assert b'<Choice value="a"' in project.file("export/label-studio.xml")


def test_answers_names_each_question_as_crowd_kit_reads_it(operator):
    project, words = operator.running(plain(1), overlap=2), iter(["yes", "no"])
    done = project.work([project.join("ada"), project.join("bo")], lambda task: next(words))
    exported = project.export("answers")
    assert list(exported[0])[:4] == ["task_id", "task", "worker", "label"]
    assert [tuple(row.values())[:8] for row in exported] == [
        (done[0][1]["id"], "e0p0l0", "ada", "1", "x0", "0", "a", "0.01"),
        (done[1][1]["id"], "e0p0l0", "bo", "0", "x0", "0", "a", "0.01"),
    ]


def test_an_example_settled_partly_by_the_crowd_is_the_crowds(operator):
    parts = [{"text": "known", "labels": []}, {"text": "unknown"}]
    project = operator.running([{"id": "x", "parts": parts}])
    assert [task["part"] for _, task in project.work([project.join("w")], lambda task: "no")] == [1]
    assert project.verdicts() == {("x", "a"): (0, "crowd")}


@pytest.mark.parametrize(
    ("text", "cell"),
    [("=1+1", "'=1+1"), ("@x", "'@x"), ("-2+3", "'-2+3"), ("-5", "-5"), ('a,"b" é', 'a,"b" é')],
)
def test_users_text_stays_text(operator, text, cell):
    project = operator.running([{"id": text, "text": "Words."}], labels=[{"name": text}])
    project.work([project.join(text)], lambda task: "yes")
    assert project.verdicts() == {(cell, cell): (1, "crowd")}
    assert project.export("answers")[0]["worker"] == project.export("ledger")[0]["worker"] == cell
    assert project.export("labels", "?raw=1")[0]["example"] == text
