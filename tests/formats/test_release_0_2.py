"""What release 0.2 stored, in model format 2 and results format 2, must open in every later one.

``make_sample.py`` says what the sample holds. Never remake it to make these tests pass.
"""

import hashlib
import json
import zipfile

import numpy as np
import pytest
from support.samples import FILES, history, kept, rows, unpacked, vectors
from support.scenes import BARBASTELLE, COMMON

import noctule
from noctule.results.tables import CALL_COLUMNS, call_rows
from noctule.tables.sheets import write_csv


@pytest.fixture
def sample(tmp_path):
    return unpacked("0.2", tmp_path)


def test_the_model_opens_whole_and_gives_the_answers_that_it_gave(sample):
    with zipfile.ZipFile(sample / "sample.noctule") as archive:
        stored = json.loads(archive.read("card.json"))
    assert stored.pop("format_version") == 2
    model = noctule.load_model(sample / "sample.noctule")
    assert kept(model.card.model_dump(mode="json"), stored) == stored
    answers = [model.identify(sample / "survey" / file) for file in FILES]
    assert [answer.label for answer in answers] == [COMMON, BARBASTELLE, "Noise", COMMON]
    np.testing.assert_allclose([a.scores for a in answers], vectors(sample)["scores"], atol=0.02)


def test_the_results_give_the_tables_and_reviews_that_they_gave(sample):
    tables = [sample / name for name in ("results/files.csv", "results/failures.csv", "calls.csv")]
    before = [rows(table) for table in tables]
    assert [call["label"] for call in before[2]].count("Myotis") == 1
    for table in tables:
        table.unlink()
    survey = noctule.Survey(sample / "results")
    survey.write_tables()
    write_csv(sample / "calls.csv", CALL_COLUMNS, call_rows(survey))
    assert kept([rows(table) for table in tables], before) == before
    assert [review[1] for review in history(survey)] == [1, 1, 2, 3]


def test_the_stored_model_and_evidence_answer_and_learn_with_no_other_file(sample):
    for path in (sample / "sample.noctule", *sample.glob("survey/*/*")):
        path.unlink()
    survey = noctule.Survey(sample / "results")
    model, evidence = survey.load_model(), dict(survey.evidence())
    assert (model.precision, survey.settings().zone) == (0.9, "Europe/London")
    scores = [model.redecide(evidence[result.id]).scores for result in survey.results()]
    np.testing.assert_allclose(scores, vectors(sample)["scores"], atol=1e-4)
    learned = noctule.train(sample / "results", out=sample / "next").model
    assert len(learned.file.head.examples) > len(model.file.head.examples) > 5


def test_results_from_its_starter_keep_that_model_and_still_learn_with_no_audio(
    sample, monkeypatch
):
    starter = noctule.load_model(sample / "sample.noctule").encoder  # stands in for it
    digest = hashlib.sha256(starter.file.network).hexdigest()
    monkeypatch.setattr("noctule.model.card._FIRST_STARTER", digest)
    noctule.classify(sample / "survey", sample / "results", model=starter)
    noctule.classify(sample / "survey", sample / "results")
    for path in sample.glob("survey/*/*"):
        path.unlink()
    learned = noctule.train(sample / "results", out=sample / "next")
    assert learned.model.encoder_digest == starter.encoder_digest
    assert learned.model.file.head.examples["is_label"].any()
