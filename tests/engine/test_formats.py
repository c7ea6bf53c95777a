"""Every format gives the same examples. The sample texts are model-written."""

import io
import json

import numpy as np
import openpyxl
import pyarrow
import pytest
from PIL import Image
from pyarrow import parquet

from pipeline.errors import InputError
from tests.media import image, lines, sound, zipped
from tests.support import read

ROWS = [{"id": "007", "text": "One thing. Another."}, {"id": "b", "text": "Café."}]
EXPECTED = {"007": ["One thing.", "Another."], "b": ["Café."]}
BOX = [4, 8, 44, 38]


def parts(content, filename, key="text", **options):
    examples = read(content, filename, **options).examples
    return {e.id: [json.loads(part)[key] for part in e.contents] for e in examples}


def workbook(*sheets):
    book = openpyxl.Workbook()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet() if number else book.active
        for row in rows:
            sheet.append(row)
            if row and row[0] == 7:
                sheet.cell(sheet.max_row, 1).number_format = "000"
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def as_parquet(rows):
    parquet.write_table(pyarrow.Table.from_pylist(rows), buffer := io.BytesIO())
    return buffer.getvalue()


TABLE = [["Reviews"], [], [" ID", "Text "], [7, ROWS[0]["text"]], [], ["b", "Café."]]
FILES = {
    "a.xlsx": workbook([["Notes on the data"]], TABLE),
    "a.parquet": as_parquet(ROWS),
    "a.json": json.dumps(ROWS, indent=2),
    "studio.json": json.dumps([{"id": n, "data": row} for n, row in enumerate(ROWS)]),
    "a.tsv": "id\ttext\n007\tOne thing. Another.\nb\tCafé.\n",
    "index.zip": zipped(
        {"top/a.jsonl": lines(*ROWS), "__MACOSX/top/._a.jsonl": b"\0", "top/.DS_Store": b"\0"}
    ),
    "listed.zip": zipped(
        {
            "list.csv": "id,file\n007,t\\1.txt\nb,2.TXT\n",
            "t/1.txt": ROWS[0]["text"],
            "t/2.txt": "Café.".encode("utf-16"),
        }
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_every_text_format_gives_the_same_examples(name):
    assert parts(FILES[name], name) == EXPECTED


def test_a_folder_of_texts_has_its_paths_as_ids():
    files = {"docs/a.txt": "One.", "docs/more/b.md": "Two.", "docs/README.md": "About these."}
    assert parts(zipped(files), "a.zip") == {"a.txt": ["One."], "more/b.md": ["Two."]}


def test_other_columns_can_be_chosen():
    assert parts("Key,Body\n9,Hi.\n", "a.csv", id_column="key", text_column="body") == {
        "9": ["Hi."]
    }
    assert parts("text\nHi.\n", "a.csv", id_column="#") == {"a.csv:1": ["Hi."]}


def voc(left, top, right, bottom):
    corners = f"<xmin>{left}</xmin><ymin>{top}</ymin><xmax>{right}</xmax><ymax>{bottom}</ymax>"
    box = f"<object><name>A</name><bndbox>{corners}</bndbox></object>"
    return f"<annotation><filename>x.png</filename>{box}</annotation>"


STUDIO = {"x": 5, "y": 10, "width": 50, "height": 37.5, "rectanglelabels": ["a"]}
INDEXES = {
    "a.jsonl": lines({"id": "x", "file": "img/x.png", "parts": [{"box": BOX, "labels": ["a"]}]}),
    "notes/x.xml": voc(*BOX),
    "coco.json": json.dumps(
        {
            "images": [{"id": 1, "file_name": "x.png"}],
            "annotations": [{"image_id": 1, "category_id": 3, "bbox": [4, 8, 40, 30]}],
            "categories": [{"id": 3, "name": "a"}],
        }
    ),
    "studio.json": json.dumps(
        [
            {
                "id": 1,
                "data": {"image": "/data/upload/3/5f2a9c1e-x.png"},
                "annotations": [
                    {"result": [{"value": STUDIO, "original_width": 80, "original_height": 80}]}
                ],
            }
        ]
    ),
}


@pytest.mark.parametrize("name", INDEXES)
def test_every_box_format_gives_the_same_box(name):
    content = zipped({name: INDEXES[name], "img/x.png": image()})
    (example,) = read(content, "a.zip").examples
    assert (json.loads(example.contents[0])["box"], example.given_parts.tolist()) == (BOX, [[1]])
    assert not read(content, "a.zip", labels="ignore").examples[0].given_parts.any()


def test_images_are_tiled_or_segmented():
    tiles = [[0, 0, 40, 40], [40, 0, 80, 40], [0, 40, 40, 80], [40, 40, 80, 80]]
    assert parts(image(), "x.png", "box", tiles=2) == {"x.png": tiles}
    regions = np.array(parts(image(), "x.png", "box", split="segments")["x.png"])
    for square in (tiles[0], tiles[3]):
        assert np.abs(regions - square).max(axis=1).min() <= 3


@pytest.mark.parametrize("form", ["WAV", "FLAC", "OGG"])
def test_audio_is_cut_into_windows_or_sounds(form):
    content, name = sound(form=form), f"x.{form}"
    assert parts(content, name, "end", window_seconds=0.6) == {name: [0.6, 1.2, 2.0]}
    assert parts(content, name, "start", split="segments")[name] == pytest.approx([0, 1], abs=0.03)


@pytest.mark.parametrize(
    ("content", "name", "options"),
    [
        (image(("red", "blue", "red", "blue")), "x.png", {"tiles": 2}),
        (sound(("low", "high", "low", "high")), "x.wav", {"window_seconds": 0.5}),
    ],
    ids=["image", "audio"],
)
def test_like_parts_have_like_features(content, name, options):
    first, other, same, _ = read(content, name, **options).examples[0].features
    assert np.linalg.norm(first - same) * 3 < np.linalg.norm(first - other)


def test_a_box_of_no_area_is_counted_and_keeps_its_number():
    index = lines({"id": "x", "file": "x.png", "parts": [{"box": [5, 5, 5, 9]}, {"box": BOX}]})
    batch = read(zipped({"a.jsonl": index, "x.png": image()}), "a.zip")
    assert batch.examples[0].given_parts.tolist() == [[-1], [0]]
    assert batch.notes.lines() == [
        "Boxes of no area, taken to have no label: 1 (first at a.jsonl, line 1)."
    ]


def huge_image():
    Image.new("1", (8000, 8000)).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


BAD = {
    "b.png: it can't be decoded": {"a.png": image(), "b.png": image()[:200]},
    "b.wav: it can't be decoded": {"a.wav": sound(), "b.wav": b"RIFF"},
    "over 50,000,000 pixels": {"a.png": huge_image()},
    "one kind of example": {"a.png": image(), "b.wav": sound()},
    "PARTWISE_MAX_UNPACKED_MB": {"a.csv": b" " * 3_000_000},
    "no text, image or audio files": {"a.pdf": b"x"},
    "not valid XML": {
        "x.xml": '<!DOCTYPE a [<!ENTITY b "c">]><annotation>&b;</annotation>',
        "x.png": image(),
    },
}


@pytest.mark.parametrize("message", BAD)
def test_a_bad_folder_is_named_with_its_cause(message):
    with pytest.raises(InputError, match=message):
        read(zipped(BAD[message]), "a.zip")


@pytest.mark.parametrize("name", ["a.zip", "a.xlsx", "a.parquet"])
def test_a_file_that_is_not_what_its_name_says_is_refused(name):
    with pytest.raises(InputError, match=r"not what its name says|as Parquet"):
        read("id,text\n1,Hi.\n", name)


def test_an_import_reads_nothing_outside_its_own_files(tmp_path):
    (secret := tmp_path / "secret.txt").write_text("Secret.")
    for address in (
        secret,
        f"../../../..{secret}",
        secret.as_uri(),
        "http://127.0.0.1:9/secret.txt",
    ):
        with pytest.raises(InputError, match="addresses are never fetched"):
            read(zipped({"a.jsonl": lines({"id": 1, "file": str(address)})}), "a.zip")
    assert parts(zipped({str(secret): "Mine."}), "a.zip").popitem()[1] == ["Mine."]
    assert secret.read_text() == "Secret."
