"""What ``train`` prints, with the learning itself replaced."""

from importlib import import_module
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from noctule.cli import app


@pytest.mark.parametrize(
    ("options", "for_study"),
    [([], False), (["--recipe", "paper"], True), (["--method", "fixmatch"], True)],
)
def test_the_papers_measures_are_shown_only_to_those_who_study_methods(
    monkeypatch, options, for_study
):
    candidate = SimpleNamespace(
        title="Labels alone",
        recordings=SimpleNamespace(known=4, accuracy="75%", macro_f1=0.7),
        sequences=SimpleNamespace(mixture_f1=0.61, species_accuracy=0.62, species_f1=0.63),
    )
    model = SimpleNamespace(card=SimpleNamespace(training="It learned from 12 recordings."))
    trained = SimpleNamespace(candidates=[candidate], model=model, notes=[], failures=[])
    monkeypatch.setattr(import_module("noctule.training.train"), "train", lambda *_, **__: trained)
    shown = CliRunner().invoke(app, ["train", "results", "--out", "mine.noctule", *options]).stdout
    assert "75%" in shown
    assert "Wrote the model mine.noctule. It learned from 12 recordings." in shown
    assert ("0.61" in shown) == for_study
