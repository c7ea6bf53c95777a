"""A question as a worker, or the operator, is shown it."""

from collections.abc import Callable, Iterable
from typing import Any

from flask import Response, request, send_file

from api.routes import PREFIX
from pipeline.bags import ALL, Question
from pipeline.data.collection import Collection
from pipeline.data.media import clips
from pipeline.errors import InputError, NotFoundError
from pipeline.project import ProjectSpec
from pipeline.store import jobs
from pipeline.store.connection import Project

#: Of the paragraph, on each side of a part: characters, and parts.
CONTEXT, NEIGHBOURS = 300, 6
MEDIA_TYPES = ("image/jpeg", "audio/wav")
MEDIA = "<any(image, audio, spectrogram):medium>"
#: From an example's number and a part's within it, to the path that its media are under.
Place = Callable[[int, int], str]


def describe(
    question: Question, spec: ProjectSpec, collection: Collection, place: Place
) -> dict[str, Any]:
    example, part, label = question
    shown: dict[str, Any] = {"kind": spec.rules.kind, "example": collection.ids[example]}
    if part == ALL:
        parts = enumerate(collection.layout.parts_of(example).tolist())
        pieces = [_piece(collection.content(each), place(example, n)) for n, each in parts]
        shown |= {"part": None, "parts": pieces}
    else:
        content, position = collection.content(part), collection.position(example, part)
        shown |= {"part": position, **_piece(content, place(example, position))}
        if "text" in content:
            shown |= _context(collection, question, content)
    if label == ALL:
        labels = [each.model_dump(exclude={"keywords"}) for each in spec.labels]
        return shown | {"label": None, "labels": labels}
    return shown | {"label": spec.labels[label].name, "description": spec.labels[label].description}


def for_operator(project: Project) -> Place:
    return lambda example, part: f"/projects/{project.id}/media/{example}/{part}"


def _piece(content: dict[str, Any], path: str) -> dict[str, Any]:
    """Without the file's name, which may give the answer away."""
    keys = ("text", "picture", "box", "size", "start", "end")
    piece = {key: content[key] for key in keys if key in content}
    if "media" in content:
        under = request.script_root + PREFIX + path
        if "box" in content:
            return piece | {"image": f"{under}/image"}
        piece["clip"] = clips.around(content)
        piece |= {medium: f"{under}/{medium}" for medium in ("audio", "spectrogram")}
    return piece


def _context(collection: Collection, question: Question, own: dict[str, Any]) -> dict[str, str]:
    def words(parts: Iterable[int], backward: bool) -> str:
        texts, length = [], 0
        for part in parts:
            content = collection.content(part)
            if length > CONTEXT or (content.get("opens") and not backward):
                break
            texts.append(content.get("text", ""))
            length += len(texts[-1])
            if content.get("opens"):
                break
        return " ".join(texts[::-1] if backward else texts)

    part, (first, end) = question.part, collection.layout.starts[question.example :][:2].tolist()
    before = "" if own.get("opens") else words(range(part - 1, first - 1, -1)[:NEIGHBOURS], True)
    after = words(range(part + 1, end)[:NEIGHBOURS], False)
    return {
        "before": "…" + before[-CONTEXT:].split(" ", 1)[-1] if len(before) > CONTEXT else before,
        "after": after[:CONTEXT].rsplit(" ", 1)[0] + "…" if len(after) > CONTEXT else after,
    }


def media(
    project: Project, collection: Collection | None, example: int, part: int, medium: str
) -> Response:
    """`part` counts within its example."""
    if not collection or example >= len(sizes := collection.layout.sizes) or part >= sizes[example]:
        raise NotFoundError("There is no such part.")
    content = collection.content(int(collection.layout.starts[example]) + part)
    if "media" not in content or ("box" in content) != (medium == "image"):
        raise NotFoundError(f"This part has no {medium}.")
    path = jobs.media_path(project, content["media"])
    if medium == "image":
        return send_file(path.resolve(), MEDIA_TYPES[0], download_name="image.jpg")
    draw = medium == "spectrogram"
    made = (clips.spectrogram if draw else clips.as_wav)(*clips.cut(path, content))
    return Response(made, mimetype=MEDIA_TYPES[not draw])


def number_of(example: str, collection: Collection) -> int:
    if (number := collection.numbers.get(example.strip())) is None:
        raise InputError(f"The project has no example {example[:200]!r}.")
    return number


def locate(
    example: str, part: int | None, label: str, spec: ProjectSpec, collection: Collection
) -> Question:
    """From the operator's id, the part's number within its example, and the label's name."""
    number = number_of(example, collection)
    if part is not None and part >= (size := collection.layout.sizes[number]):
        raise InputError(f"{example[:200]!r} has parts 0 to {size - 1}, and no part {part}.")
    place = ALL if part is None else int(collection.layout.starts[number]) + part
    return Question(number, place, spec.label_number(label))
