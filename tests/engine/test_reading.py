"""Files as people save them. The sample texts are model-written."""

import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.data.splitters import split_text
from pipeline.errors import InputError
from pipeline.project import ProjectSpec
from tests.support import SPEC, read

LABELLED = ProjectSpec(**{**SPEC, "labels": [{"name": "Price"}, {"name": "Food"}]})
CLEAN = 'id,text\n007,"Café, très bon. Cheap; really."\nb,"Two\nlines, one ""quote""."\n'
EXPECTED = {"007": ["Café, très bon.", "Cheap; really."], "b": ['Two\nlines, one "quote".']}


def build(content, filename, **options):
    return read(content, filename, LABELLED, **options).examples


def texts(*args, **options):
    return {
        e.id: [json.loads(part)["text"] for part in e.contents] for e in build(*args, **options)
    }


def separated(separator):
    return CLEAN.replace(',"', f'{separator}"').replace("id,", f"id{separator}")


TABLES = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons": separated(";"),
    "tabs": separated("\t"),
    "space after separator": separated(", "),
    "sep line": "sep=;\n" + separated(";"),
    "header case and spaces": CLEAN.replace("id,text", " ID , Text "),
    "title": 'Reviews, "spring\n\n,\n' + CLEAN,
    "empty rows": CLEAN.replace("\nb", "\n\n,\n  \nb") + "\n\n",
    "joined files": CLEAN.replace("\nb", "\nid,text\nb"),
    "another column": CLEAN.replace("id,", "n,id,").replace("007", "1,007").replace("\nb", "\n2,b"),
}


@pytest.mark.parametrize("content", TABLES.values(), ids=TABLES)
def test_a_table_gives_the_clean_files_result(content):
    assert texts(content, "Reviews.CSV") == EXPECTED


@pytest.mark.parametrize(
    "content",
    [
        '{"id": 7, "text": "A\u2028b."}',
        '\ufeff\r\n{" ID": "7", "Text": "A\u2028b."}  \r\n\r\n',
        '[\n{"id": "7", "parts": ["A\u2028b."]}\n]',
    ],
)
def test_json_gives_the_clean_files_result(content):
    assert texts(content, "a.jsonl", split="none") == {"7": ["A\u2028b."]}


def test_another_encoding_can_be_named():
    assert texts("id,text\n1,Привет".encode("cp1251"), "a.csv", encoding="cp1251") == {
        "1": ["Привет"]
    }


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_categories=["Cc"])), min_size=1))
def test_any_text_survives_a_table(cells):
    cells, buffer = [f"a{cell}z" for cell in cells], io.StringIO()
    csv.writer(buffer).writerows([("id", "text"), *enumerate(cells)])
    assert [t for (t,) in texts(buffer.getvalue(), "a.csv", split="none").values()] == cells


@pytest.mark.parametrize(
    ("filename", "content", "message"),
    [
        ("a.csv", 'id,text\n1,ok\n2,"open\n3,more\n', "line 3: a quote is not closed"),
        ("a.csv", 'id,text\n1,"open\n2,"next"\n', "line 2: a quote is not closed"),
        ("a.csv", "id,text\n1,one, two\n", "line 2 has more cells"),
        ("a.csv", "A title\nid,review\n1,x\n", "no column called 'text'.*id, review"),
        ("a.csv", "text\nx\n", "no column called 'id'"),
        ("a.csv", "id,text,Text\n1,x,y\n", "Two columns are called 'text'"),
        ("a.csv", "id,text\n,x\n", "line 2: id"),
        ("a.csv", "id,text\n1,x\n1,y\n", "line 3: the id '1' is already in line 2"),
        ("a.csv", "id,text\n", "no examples"),
        ("a.csv", b"PK\x03\x04\x00\x00\x81\x8d\xff", "can't be read as text"),
        ("a.jsonl", "", "no examples"),
        ("a.jsonl", '{"id": "a", "text": "x"}\n{"id": ', "line 2 is not valid JSON"),
        ("a.jsonl", '{"id": "a", "text": "\\ud800"}', "line 1 is not valid JSON"),
        ("a.json", '[\n{"id": "a", "text": "x"},\n]', r"trailing comma at line 3 column 1.\.$"),
        ("a.jsonl", '{"id": ' + "[" * 100_000, "not valid JSON .recursion limit"),
        ("a.jsonl", '"text"', "line 1: expected a JSON object"),
        (
            "a.jsonl",
            '{"id": "a", "body": "x"}',
            "line 1: an example needs `text`, `file` or `parts`",
        ),
        ("a.jsonl", '{"id": "a", "parts": [{"features": [NaN]}]}', r"line 1: parts\[0\].*finite"),
        (
            "a.jsonl",
            '{"id": "a", "parts": [{"features": [1]}, {"features": [1, 2]}]}',
            "same number",
        ),
        ("a.jsonl", '{"id": "a", "text": "x", "labels": ["Prise"]}', "line 1: 'Prise' is not one"),
        ("a.jsonl", '{"id": "a", "picture": "http://127.0.0.1/x.png"}', "line 1: picture"),
        (
            "a.jsonl",
            '{"id": "a", "file": "a.jpg", "parts": [{"box": [0, 0, 1, 1]}]}',
            "no file 'a.jpg'",
        ),
        (
            "a.jsonl",
            '{"id": 1, "labels": [], "parts": [{"text": "x", "labels": ["Food"]}]}',
            "Food",
        ),
        ("a.jsonl", json.dumps({"id": "a", "text": "x" * 1_000_001}), "at most 1000000"),
        ("a.pdf", "x", "must end in"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_is_named_with_its_cause(filename, content, message):
    with pytest.raises(InputError, match=message):
        build(content, filename)


def test_whatever_is_left_out_is_reported():
    batch = read("id,text,stars\n1,Fine.,5\n2, ,1\n3,,2\n1,Fine.,5\n", "a.csv", LABELLED)
    assert len(batch.examples) == 1
    assert batch.notes.lines() == [
        "Columns that were not used: stars.",
        "Empty examples left out: 2 (first at line 3).",
        "Repeated examples left out: 1 (first at line 5).",
    ]


def test_an_empty_list_of_labels_means_none_and_an_absent_one_unknown():
    parts = [{"text": "a", "labels": [" price"]}, {"text": "b", "labels": []}, {"text": "c"}, {}]
    (example,) = build(json.dumps({"id": "a", "parts": parts}), "a.jsonl")
    assert example.given_parts.tolist() == [[1, -1], [-1, -1], [0, 0], [-1, -1]]


def test_an_examples_labels_rule_out_the_others_on_every_part():
    table = "id,text,labels\n1,One. Two.,Food\n2,Three.,\n3,Four.,[]\n4,Five.,Food; Price\n"
    examples = build(table, "a.csv")
    assert [example.given.tolist() for example in examples] == [[-1, 1], [0, 0], [-1, -1], [1, 1]]
    assert examples[0].given_parts.tolist() == [[-1, 0], [-1, 0]]


@pytest.mark.parametrize(
    ("text", "split", "parts"),
    [
        ("Dr. Lee paid $3.50. Good! :)", "sentence", ["Dr. Lee paid $3.50.", "Good! :)"]),
        ("你好。世界。", "sentence", ["你好。", "世界。"]),
        ("One.\nStill one.\r\n \r\nTwo.", "paragraph", ["One.\nStill one.", "Two."]),
        ("One. Still.\nTwo.", "paragraph", ["One. Still.", "Two."]),
        (" One. Two. ", "none", ["One. Two."]),
    ],
)
def test_splitting(text, split, parts):
    assert split_text(text, split) == parts


@given(st.text("ab A.!?\"'()\n\r\t。é1"), st.sampled_from(["sentence", "paragraph", "none"]))
def test_splitting_loses_nothing_but_white_space(text, split):
    assert "".join("".join(split_text(text, split)).split()) == "".join(text.split())
