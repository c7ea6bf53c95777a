"""Boxes from COCO and Pascal VOC."""

from collections import defaultdict
from pathlib import PurePosixPath
from xml.etree.ElementTree import ParseError

from defusedxml import ElementTree
from pydantic import BaseModel, Field

from pipeline.data.formats.base import Reading, Rows
from pipeline.errors import InputError
from pipeline.validation import validate

CORNERS = ("xmin", "ymin", "xmax", "ymax")


class CocoImage(BaseModel):
    id: int | str
    file_name: str


class CocoBox(BaseModel):
    image_id: int | str
    category_id: int | str | None = None
    #: Left, top, width and height.
    bbox: list[float] = Field(min_length=4, max_length=4)


class CocoClass(BaseModel):
    id: int | str
    name: str


class Coco(BaseModel):
    images: list[CocoImage]
    annotations: list[CocoBox] = []
    categories: list[CocoClass] = []


def read_coco(data: object, reading: Reading) -> Rows:
    reading.notes.format = "COCO"
    coco, parts = validate(Coco, data, "COCO"), defaultdict(list)
    names, images = {c.id: c.name for c in coco.categories}, {image.id for image in coco.images}
    for number, each in enumerate(coco.annotations, 1):
        if each.image_id not in images:
            raise InputError(f"annotation {number}: `images` has no id {each.image_id!r}.")
        left, top, width, height = each.bbox
        labels = reading.class_labels(names.get(each.category_id or 0), f"annotation {number}")
        parts[each.image_id].append(
            {"box": [left, top, left + width, top + height], "labels": labels}
        )
    for number, image in enumerate(coco.images, 1):
        name = image.file_name
        yield f"image {number}", {"id": name, "file": name, "parts": parts[image.id]}


def read_voc(content: bytes, reading: Reading) -> Rows:
    """One image's. Its id is its file's name without the ending, as in VOC's own lists."""
    reading.notes.format = "Pascal VOC"
    try:
        root = ElementTree.fromstring(content)
    except (ParseError, LookupError, ValueError) as error:
        raise InputError(f"The file is not valid XML ({error}).") from None
    if root.tag != "annotation" or not (file := (root.findtext("filename") or "").strip()):
        raise InputError("A Pascal VOC file needs <annotation>, with a <filename>.")
    parts = [
        {
            "box": [(each.findtext(f"bndbox/{corner}") or "").strip() for corner in CORNERS],
            "labels": reading.class_labels(each.findtext("name"), file),
        }
        for each in root.findall("object")
    ]
    name = PurePosixPath(file.replace("\\", "/")).stem
    yield "", {"id": name, "file": file, "parts": parts}
