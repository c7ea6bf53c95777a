"""Label Studio's tasks, with their annotations if they have any."""

import re
from typing import Any
from urllib.parse import unquote

from pydantic import BaseModel

from pipeline.data.formats.base import Reading
from pipeline.validation import validate

FILE_KEYS = ("image", "audio")


class Value(BaseModel):
    choices: list[str] = []
    labels: list[str] = []
    rectanglelabels: list[str] = []
    #: In hundredths of the image.
    x: float | None = None
    y: float = 0
    width: float = 0
    height: float = 0
    #: Seconds in a recording. In text they count characters, and aren't used.
    start: float | str | None = None
    end: float | str | None = None


class Result(BaseModel):
    value: Value = Value()
    original_width: float = 100
    original_height: float = 100


class Annotation(BaseModel):
    result: list[Result] = []
    was_cancelled: bool = False


class Task(BaseModel):
    id: int | str | None = None
    data: dict[str, Any]
    annotations: list[Annotation] = []


def as_example(row: object, where: str, reading: Reading) -> object:
    """Any other row comes back as it is. Predictions are not verdicts, and are left out."""
    if not (isinstance(row, dict) and isinstance(row.get("data"), dict)) or "text" in row:
        return row
    reading.notes.format = "Label Studio tasks"
    task = validate(Task, row, where)
    example: dict[str, Any] = ({} if task.id is None else {"id": task.id}) | task.data
    medium = next((key for key in FILE_KEYS if isinstance(example.get(key), str)), None)
    if medium:
        # An address such as /data/upload/3/5f2a9c1e-cat.jpg, or /data/local-files/?d=a/cat.jpg.
        address = unquote(example.pop(medium).rpartition("?d=")[2].partition("?")[0])
        example["file"] = re.sub(r"^/data/upload/\d+/(?:[0-9a-f]{8}-)?", "", address)
    if not (done := [each for each in task.annotations if not each.was_cancelled]):
        return example
    if len(done) > 1:
        reading.notes.count("Tasks with several annotations, of which the last was used", where)
    parts, names = list[dict[str, Any]](), []
    for result in done[-1].result:
        value = result.value
        names += [*value.choices, *value.labels, *value.rectanglelabels]
        labels = [*value.labels, *value.rectanglelabels] or None
        if medium == "image" and value.x is not None:
            across, down = result.original_width / 100, result.original_height / 100
            right, bottom = value.x + value.width, value.y + value.height
            box = [value.x * across, value.y * down, right * across, bottom * down]
            parts.append({"box": box, "labels": labels})
        elif medium == "audio" and value.start is not None:
            parts.append({"start": value.start, "end": value.end, "labels": labels})
    return example | ({"parts": parts} if parts else {"labels": names})
