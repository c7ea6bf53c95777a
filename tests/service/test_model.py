"""The exported model. The sample texts are model-written."""

import json
import pickle

import numpy as np
import pytest
from sklearn.base import clone

from partwise import PartwiseError, load_model
from pipeline.evaluation.oracle import Oracle
from tests.media import collection, zipped
from tests.support import clusters, jsonl, plain

WORDS = {
    "food": "soup bread dinner cheese",
    "noise": "loud traffic music drums",
    "": "we left on sunday and came back",
}


def exported(project, tmp_path):
    (tmp_path / "model.npz").write_bytes(project.file("export/model.npz"))
    return load_model(tmp_path / "model.npz")


@pytest.mark.parametrize("strategy", ["default", "cmal", "sgal-corr"])
def test_it_scores_an_example_as_the_service_does(operator, tmp_path, strategy):
    examples = clusters(80)
    blind = Oracle(examples).blind()[60:]
    project = operator.running(
        examples[:60] + blind, labels=[{"name": "a"}, {"name": "b"}], strategy=strategy
    )
    model = exported(project, tmp_path)
    served = np.reshape(
        [float(row["probability"]) for row in project.export("labels")[120:]], (-1, 2)
    )
    if strategy == "sgal-corr":  # It has only the neighbours of a new example to go by.
        assert np.corrcoef(served.ravel(), model.predict_proba(blind).ravel())[0, 1] > 0.7
    else:
        assert model.predict_proba(blind) == pytest.approx(served, abs=0.01)
    assert model.predict_proba(blind[:1]) == pytest.approx(model.predict_proba(blind)[:1], abs=1e-4)
    by_route = map(
        json.loads, project.send_file("predict", jsonl(blind), "new.jsonl").data.splitlines()
    )
    assert [row["labels"] for row in by_route] == [
        model.classes_[row > 0].tolist() for row in model.predict(blind)
    ]


def test_a_text_model_splits_and_behaves_as_an_estimator(operator, tmp_path):
    rng, labels = np.random.default_rng(0), [{"name": "food"}, {"name": "noise"}]

    def part(name):
        return {"text": " ".join(rng.choice(WORDS[name].split(), 3)), "labels": [name] * bool(name)}

    examples = [
        {"id": n, "parts": [part(str(name)) for name in rng.choice(list(WORDS), 2)]}
        for n in range(60)
    ]
    model = exported(operator.running(examples, labels=labels, strategy="default"), tmp_path)
    texts, truth = (
        ["We left on Sunday. Soup and bread.", "Loud drums.", ""],
        [[1, 0], [0, 1], [0, 0]],
    )
    for each in (model, clone(model).fit(), pickle.loads(pickle.dumps(model))):
        assert each.predict(texts).tolist() == truth
    assert model.score(texts, truth) == 1
    with pytest.raises(PartwiseError, match="a list of examples"):
        model.predict("One text.")


@pytest.mark.parametrize("medium", ["image", "audio"])
def test_media_go_from_answers_to_a_model_of_new_files(operator, tmp_path, medium):
    files, truth, labels, options = collection(medium, 25)
    project = operator.create(labels=labels, strategy="default", budget="0.80", overlap=1)
    assert project.upload(zipped(files), "a.zip", **options)["parts"] == 100
    assert project.upload(zipped(files), "again.zip")["examples"] == 0
    project.post("start")
    workers = [project.join(f"w{n}") for n in range(8)]
    project.work(workers, lambda t: "yes" if truth[t["example"]][t["part"]] == t["label"] else "no")
    files, truth, *_ = collection(medium, 12, seed=1)
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    expected = [[int(label["name"] in parts) for label in labels] for parts in truth.values()]
    assert (
        exported(project, tmp_path).predict([tmp_path / name for name in files]).tolist()
        == expected
    )


def test_no_model_and_a_wrong_file_are_explained(operator, tmp_path):
    project = operator.running(plain(2))
    assert (
        "no model yet"
        in operator.send("GET", f"/projects/{project.id}/export/model.npz").json["error"]
    )
    (tmp_path / "a.npz").write_text("id,text")
    with pytest.raises(PartwiseError, match="not a Partwise model"):
        load_model(tmp_path / "a.npz")
