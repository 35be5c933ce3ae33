"""Learning from a results folder."""

import csv
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support.scenes import COMMON, EUROPE, scene

from noctule import NoctuleError, classify, load_model, simulate, train
from noctule.audio import write_wav
from noctule.classifying.run import apply_model
from noctule.learning.live import Learner
from noctule.results import Selection, call_keys


def truth_of(made):
    with (made / "truth.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    names = [row["file"].rpartition("/")[2] for row in rows]
    return {n: row["species"] for n, row in zip(names, rows, strict=True) if names.count(n) == 1}


def review(survey, truth, count):
    """Rightly review the first recordings of one kind of sound, and return their ids."""
    known = [r for r in survey.results() if r.file.rpartition("/")[2] in truth and not r.review]
    for result in known[:count]:
        label = truth[result.file.rpartition("/")[2]]
        survey.review([result.id], label, reviewer="AB", update_tables=False)
    return [result.id for result in known[:count]]


def right_names(survey, truth):
    rest = (result for result in survey.results() if not result.review)
    return sum(
        r.rank == "species" and truth.get(r.file.rpartition("/")[2]) == r.label for r in rest
    )


@pytest.fixture
def survey(africa, tmp_path):
    """Results whose recordings have gone."""
    cards = shutil.copytree(africa / "nights", tmp_path / "cards")
    survey = classify(cards, tmp_path / "results").survey
    shutil.rmtree(cards)
    return survey


def test_reviews_teach_a_new_fauna_without_the_audio(africa, survey, tmp_path):
    with pytest.raises(NoctuleError, match="nothing here has been reviewed"):
        train(survey.folder, out=tmp_path / "m")
    truth = truth_of(africa)
    reviewed = review(survey, truth, 25)
    trained = train(survey.folder, out=tmp_path / "m")
    assert not trained.failures
    assert right_names(survey, truth) == 0
    apply_model(survey.folder, trained.model)
    assert right_names(survey, truth) > 35
    assert not any(survey.result(each).unfamiliar for each in reviewed)


def test_only_the_recordings_that_lack_evidence_are_read(africa, survey, tmp_path):
    review(survey, truth_of(africa), 10)
    lacking = next(survey.results(Selection(reviewed=False)))
    with closing(sqlite3.connect(survey.folder / "results.sqlite")) as database, database:
        database.execute("DELETE FROM evidence WHERE id = ?", [lacking.id])
    failures = train(survey.folder, out=tmp_path / "m").failures  # the audio has gone
    assert [failure.path for failure in failures] == [Path(lacking.last_seen)]


def test_relearning_counts_each_review_once_and_forgets_an_undone_one(africa, survey, tmp_path):
    review(survey, truth_of(africa), 25)
    learner = Learner(survey)
    first = learner.refit().model
    apply_model(survey.folder, first)
    assert learner.refit().model.file.head_arrays == first.file.head_arrays

    other = next(r for r in survey.results() if r.rank == "species" and not r.review)
    survey.review([other.id], "Mops midas", reviewer="AB")
    apply_model(survey.folder, learner.refit().model)
    assert "Mops midas" in survey.load_model().species
    survey.undo()
    assert learner.refit().model.species == first.species
    assert train(survey.folder, out=tmp_path / "m").model.species == first.species


def test_a_foreign_review_drops_the_starters_species_until_it_is_undone(tmp_path):
    for seed in range(2):
        write_wav(tmp_path / f"{seed}.wav", scene(COMMON, seed=seed).samples, 384_000)
    survey = classify(sorted(tmp_path.glob("*.wav")), tmp_path / "results").survey
    survey.review([1], COMMON, reviewer="AB")
    survey.review([2], "Scotophilus", reviewer="AB")
    trained = train(survey.folder, out=tmp_path / "m")
    assert "(as is Scotophilus)" in trained.notes[0]
    assert set(trained.model.species) <= {COMMON, "Scotophilus"}
    apply_model(survey.folder, trained.model)
    survey.undo()
    model = train(survey.folder, out=tmp_path / "m").model
    assert (model.species, model.region) == (load_model().species, "europe")


def test_accepting_a_genus_makes_no_recording_a_species(tmp_path):
    myotis = [name for name in EUROPE if name.startswith("Myotis")]
    made = simulate(tmp_path / "s", species=myotis, labelled=0, unlabelled=0, per_night=20)
    survey = classify(made / "nights", tmp_path / "results").survey
    vague = [result.id for result in survey.results() if result.label == "Myotis"]
    survey.review(vague, reviewer="AB")
    model = train(survey.folder, out=tmp_path / "m").model
    named = [model.redecide(each).rank for _, each in survey.evidence(Selection(ids=tuple(vague)))]
    assert len(vague) > 8
    assert named.count("species") <= 1  # the archive's shares may tip one that was at the threshold


def test_calls_labelled_one_by_one_teach_each_bat_its_own_name(tmp_path):
    low, high = "Nyctalus noctula", "Pipistrellus pygmaeus"
    write_wav(tmp_path / "both.wav", scene(low, high).samples, 384_000)
    survey = classify(tmp_path / "both.wav", tmp_path / "results").survey
    calls = survey.calls(1)
    # Against the network's guess, so that nothing else could lead to it.
    names = [low if khz > 40 else high for khz in calls["peak_khz"]]
    survey.review(
        [1], [low, high], reviewer="AB", calls=dict(zip(call_keys(calls), names, strict=True))
    )
    model = train(survey.folder, out=tmp_path / "m").model
    answer = model.identify(tmp_path / "both.wav")
    highest = answer.calls["presence"][answer.calls["peak_khz"].argmax()]
    assert answer.presences[highest].label == low


def test_the_preview_counts_what_applying_changes(africa, survey):
    review(survey, truth_of(africa), 25)
    preview = Learner(survey).refit()
    before = [r for r in survey.results() if not r.review]
    named, renamed, unnamed = preview.changes()
    apply_model(survey.folder, preview.model)
    after = [survey.result(result.id) for result in before]
    changed = [
        (old.rank == "species", new.rank == "species")
        for old, new in zip(before, after, strict=True)
        if old.label != new.label
    ]
    assert named == changed.count((False, True)) > 10
    assert renamed == changed.count((True, True))
    assert unnamed == changed.count((True, False))
    assert preview.scores.shape == (len(preview.ids), len(preview.model.taxa))


def test_right_reviews_raise_the_starters_right_names_and_keep_its_species(tmp_path):
    made = simulate(
        tmp_path / "s", species="uk", labelled=0, unlabelled=0, per_night=130, duration_s=0.8
    )
    survey, truth = classify(made / "nights", tmp_path / "r", species="uk").survey, truth_of(made)
    review(survey, truth, 60)
    before = right_names(survey, truth)
    model = train(survey.folder, out=tmp_path / "m").model
    assert (model.species, model.region) == (load_model(species="uk").species, "europe")
    apply_model(survey.folder, model)
    assert right_names(survey, truth) > before
