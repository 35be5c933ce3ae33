"""Splits, targets, batches and recipes."""

from collections import defaultdict

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from noctule import NoctuleError
from noctule.model.front_ends.pulses import PulseFrontEnd
from noctule.tables.labelled import Label, Labelled
from noctule.taxonomy import parse_label
from noctule.training.data.augment import augment
from noctule.training.data.batches import load, mixtures
from noctule.training.data.corpus import INDEX, UNLABELLED, WAVE_ROW, cached_corpus, pulse_row
from noctule.training.data.targets import has_calls, with_labels
from noctule.training.networks.bat import FRONT_END
from noctule.training.recipe import load_recipe
from noctule.training.splits import split_by_group

TAXA = ("Myotis myotis", "Myotis nattereri", "Nyctalus noctula", "Noise")
CPU = torch.device("cpu")


def item(text, group="", *span):
    return Labelled(None, tuple(Label(taxon, *span) for taxon in parse_label(text)), group)


PULSE_ROW = pulse_row(PulseFrontEnd())


def corpus_of(folder, recordings, row=PULSE_ROW, **columns):
    """One sequence of four rows for each entry of ``recordings``, filled with its number."""
    index = np.zeros(len(recordings), INDEX)
    index["recording"], index["rows"], index["first"] = recordings, 4, 4 * np.arange(len(index))
    for name, values in columns.items():
        index[name] = values
    rows = np.zeros(4 * len(index), row)
    if row == PULSE_ROW:
        rows["patch"], rows["taxon"] = np.arange(len(rows))[:, None, None] // 4, UNLABELLED
    else:
        rows["wave"] = np.random.default_rng(0).standard_normal(rows["wave"].shape)
    return cached_corpus(folder / "c.rows", row, [(rows, index)])


@given(
    st.lists(st.tuples(st.sampled_from(TAXA), st.integers(0, 15)), max_size=60), st.integers(0, 99)
)
def test_no_group_crosses_a_split_and_every_taxon_trains(pairs, seed):
    parts = split_by_group([item(name, f"g{group}") for name, group in pairs], (0.2, 0.2), seed)
    seen = defaultdict(set)
    for (name, group), part in zip(pairs, parts, strict=True):
        seen[group].add(part)
        seen[name].add(part)
    assert all(len(seen[group]) == 1 for _, group in pairs)
    assert all(0 in seen[name] for name, _ in pairs)


def test_the_split_is_60_20_20_within_each_taxon():
    items = [item(name, f"{name}{n // 2}") for name in TAXA for n in range(20)]
    parts = split_by_group(items, (0.2, 0.2), 0).reshape(4, 20)
    assert [np.bincount(own).tolist() for own in parts] == [[12, 4, 4]] * 4
    assert (parts.ravel() != split_by_group(items, (0.2, 0.2), 1)).any()


def test_only_sequences_with_calls_take_the_label(tmp_path):
    corpus = corpus_of(
        tmp_path, [0, 0, 0, 1, 2], peak_db=[40, 12, 5, 14, 30], background=[0, 0, 1, 0, 0]
    )
    items = [item(TAXA[0]), item("Myotis"), item("Noise")]
    ours = with_labels(corpus, items, TAXA, has_calls(corpus, None))
    none, first, noise = [0, 0, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1]
    assert ours.present.tolist() == [first, none, noise, none, noise]
    assert ours.allowed.tolist() == [first, first, noise, [1, 1, 0, 0], noise]
    assert with_labels(corpus, items, TAXA, None).present.tolist() == [first, first, noise]


def test_a_label_with_times_reaches_only_its_stretch(tmp_path):
    corpus = corpus_of(tmp_path, [0, 0, 0], start_s=[0, 2, 4], end_s=[1, 3, 5])
    labelled = with_labels(corpus, [item(TAXA[2], "", 2.5, 2.6)], TAXA, None)
    assert labelled.index["start_s"].tolist() == [2]


def test_mixtures_join_one_to_three_different_classes(tmp_path):
    corpus = corpus_of(tmp_path, range(40))
    corpus = with_labels(corpus, [item(TAXA[n % 4]) for n in range(40)], TAXA, None)
    groups = mixtures(corpus, np.arange(40), 3, np.random.default_rng(0))
    assert {len(group) for group in groups} == {1, 2, 3}
    batch = load(corpus, groups, CPU)
    assert batch.present.sum(1).tolist() == [len(group) for group in groups]
    patches, _, members, _ = batch.inputs
    for group, pulses in zip(groups, members, strict=True):
        assert set((patches[pulses[pulses >= 0], 0, 0] * 255).round().tolist()) == set(group)


def test_the_papers_mixtures_average_waveforms(tmp_path):
    corpus = corpus_of(tmp_path, [0, 1], WAVE_ROW)
    corpus = with_labels(corpus, [item(TAXA[0]), item(TAXA[2])], TAXA, None)
    first, second = corpus.read(np.arange(2))["wave"].reshape(2, -1)
    batch = load(corpus, [np.arange(2)], CPU)
    expected = FRONT_END.spectrogram((first + second) / 2)
    np.testing.assert_allclose(batch.inputs[0][0], expected, atol=2e-3)
    assert batch.present.tolist() == [[1, 0, 1, 0]]


def test_augmenting_keeps_a_sweep_where_it_was(tmp_path):
    batch = load(
        with_labels(corpus_of(tmp_path, [0]), [item(TAXA[0])], TAXA, None), np.arange(1), CPU
    )
    sweep = torch.arange(32)
    batch.inputs[0][0, sweep, 80 - 2 * sweep] = 1
    torch.manual_seed(0)
    changed = augment(batch, 1.5).inputs[0][0]
    assert changed.argmax(1).tolist() == (80 - 2 * sweep).tolist()
    assert not torch.equal(changed, batch.inputs[0][0])


def test_a_recipe_file_changes_a_shipped_one(tmp_path):
    (tmp_path / "r.toml").write_text('based_on = "paper"\nepochs = 3\n', "utf-8-sig")
    assert load_recipe(tmp_path / "r.toml") == load_recipe("paper").changed(epochs=3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("epoch = 3", "r.toml: 'epoch' is not a setting"),
        ("epochs = 0", "r.toml: epochs: .* greater than"),
        ("epochs = ", "r.toml: this is not valid TOML"),
        ('backbone = "bat"', "r.toml: the bat backbone"),
    ],
)
def test_a_bad_recipe_is_explained(tmp_path, text, message):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(NoctuleError, match=message):
        load_recipe(tmp_path / "r.toml")
