"""Label Studio's tasks, with the labels as predictions, and the config that shows them."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from pipeline.data.collection import Collection

#: For each medium: the tag that shows it, and the one that marks evidence in it.
TAGS = {
    "text": ("Text", "Labels"),
    "image": ("Image", "RectangleLabels"),
    "audio": ("Audio", "Labels"),
}
#: Where Label Studio serves the files under its LOCAL_FILES_DOCUMENT_ROOT.
LOCAL_FILES = "/data/local-files/?d="


def config(labels: Iterable[str], medium: str) -> bytes:
    root, (shower, marker) = Element("View"), TAGS[medium]
    evidence = SubElement(root, marker, name="evidence", toName=medium)
    SubElement(root, shower, name=medium, value=f"${medium}")
    choices = SubElement(root, "Choices", name="labels", toName=medium, choice="multiple")
    for name in labels:
        SubElement(evidence, "Label", value=_literal(name))
        SubElement(choices, "Choice", value=_literal(name))
    indent(root)
    return tostring(root, "unicode").encode() + b"\n"


def task(collection: Collection, example: int, row: dict[str, Any]) -> dict[str, Any]:
    """`row` is the example's line in the JSON Lines export."""
    parts = [collection.content(part) for part in collection.layout.parts_of(example).tolist()]
    medium, text = collection.medium, ""
    for part in parts:
        text += ("\n" if part.get("opens") else " ") * bool(text)
        part["span"] = len(text), len(text := text + part.get("text", ""))
    names = [_literal(name) for name in row["labels"]]
    results = [_result("labels", medium, "choices", {"choices": names})] * bool(names)
    for each in row["details"]:
        if each["evidence"]:
            region = _region(parts[each["evidence"]["part"]], _literal(each["label"]), medium)
            results.append(region | {"score": each["probability"]})
    # The least sure label's chance of being right, so that sorting by score finds the doubtful.
    score = min(abs(1 - each["value"] - each["probability"]) for each in row["details"])
    shown = text if medium == "text" else LOCAL_FILES + quote(parts[0].get("file", ""))
    return {
        "data": {"id": row["id"], medium: shown},
        "meta": {"partwise": row["details"]},
        "predictions": [{"model_version": "partwise", "score": round(score, 6), "result": results}],
    }


def _region(part: dict[str, Any], label: str, medium: str) -> dict[str, Any]:
    if medium == "image" and "box" in part:
        (left, top, right, bottom), (width, height) = part["box"], part["size"]
        shares = left / width, top / height, (right - left) / width, (bottom - top) / height
        box = {
            k: 100 * share for k, share in zip(("x", "y", "width", "height"), shares, strict=True)
        }
        result = _result("evidence", medium, "rectanglelabels", box | {"rectanglelabels": [label]})
        return result | {"original_width": width, "original_height": height}
    start, end = (part["start"], part["end"]) if "start" in part else part["span"]
    words = {"text": part.get("text", "")} if medium == "text" else {}
    return _result(
        "evidence", medium, "labels", {"start": start, "end": end, "labels": [label]} | words
    )


def _result(control: str, medium: str, kind: str, value: dict[str, Any]) -> dict[str, Any]:
    return {"from_name": control, "to_name": medium, "type": kind, "value": value}


def _literal(name: str) -> str:
    """Label Studio reads `$word` as a field of the task, so the sign becomes its wide form."""
    return name.replace("$", "\uff04")
