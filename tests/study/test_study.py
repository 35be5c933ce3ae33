import csv
from collections import defaultdict

import numpy as np
import pytest
from support.scenes import brief

from noctule import NoctuleError, compare
from noctule.files import LEDGER_NAME
from noctule.study.designs import Row, Study, ablations_of, rows_of
from noctule.study.label_noise import swap_within_genus
from noctule.study.results import HEADINGS, MEASURES, Comparison, Result, interval
from noctule.study.tuning import RATE_FACTORS, tune
from noctule.tables.labelled import Label, Labelled
from noctule.taxonomy import parse_label
from noctule.training.methods import METHODS
from noctule.training.splits import VALIDATION
from noctule.training.terms import SUPERVISED, Stage, Term


def test_the_rows_of_each_study():
    masked = rows_of(Study.MASKED, (), (0.1,), "pulse", 100)
    assert len(masked) == 9 + 3 + 3
    assert {row.recipe.updates for row in masked} == {100}
    assert {row.recipe.genus_smoothing for row in masked if row.family == "paper recipe"} == {0}
    smoothing = rows_of(Study.SMOOTHING, (), (0.1,), "bat", 100)
    pairs = [(row.recipe.genus_smoothing, row.recipe.uniform_smoothing) for row in smoothing]
    assert pairs == [(0, 0), (0, 0.02), (0.1, 0), (0.1, 0.02)] * 2
    assert [row.swapped for row in smoothing] == [0] * 4 + [0.15] * 4
    assert {row.recipe.augment for row in masked} == {True}
    assert all(row.recipe.sigmoid_head == (row.family == "paper recipe") for row in masked)


def test_all_the_labels_get_longer_where_they_mark_the_top_of_a_gap():
    def budgets(study, fractions):
        rows = rows_of(study, ["pseudo-label"], fractions, "pulse", 100)
        return [(row.fraction, row.given(100).recipe.updates) for row in rows]

    assert budgets(Study.MASKED, ()) == [(1, 400), (0.1, 100), (0.1, 100)]
    assert budgets(Study.FIELD, ()) == [(1, 100)] * 2
    assert budgets(Study.FIELD, (0.3,)) == [(0.3, 100)] * 2
    assert budgets(Study.SMOOTHING, (0.3,)) == [(0.3, 100)] * 8


def test_the_gap_recovered_is_the_papers():
    def result(method, fraction, f1):
        return Result(Row("a", brief(method=method), fraction), (), [{"species_f1": f1}])

    results = result("supervised", 1, 0.8033), result("supervised", 0.1, 0.6247)
    best = result("pseudo-label", 0.1, 0.7345)
    comparison = Comparison(Study.MASKED, True, (*results, best), ())
    assert comparison.gap_recovered(best) == pytest.approx([61.5], abs=0.05)
    assert interval(np.array([1.0, 2, 3])) == pytest.approx((2, 4.303 / 3**0.5), rel=1e-3)


def test_gains_are_paired_and_a_divergence_is_given_no_score():
    def result(method, *f1s):
        outcomes = [dict.fromkeys(MEASURES, f1) if f1 else {} for f1 in f1s]
        return Result(Row("a", brief(method=method), 1), (), outcomes)

    results = result("supervised", 0.4, 0.8), result("byol", 0.45, 0.85), result("fixmatch", 0.9, 0)
    table = Comparison(Study.FIELD, True, results, ()).table()
    assert [row[HEADINGS.index("Gain")] for row in table] == ["", "5.0 ± 0.0", "diverged in 1 of 2"]
    assert set(table[2][1:4]) == {"diverged in 1 of 2"}


def test_an_ablation_is_measured_from_the_whole_method():
    rows = rows_of(Study.MASKED, ["self-training"], (), "pulse", 100)
    rows += ablations_of(rows)
    assert [row.recipe.mixture_size for row in rows] == [3] * 10 + [1] * 3
    assert len({row.title for row in rows}) == 13
    f1s = 0.8, 0.5, 0.7, *[0.66] * 7, 0.8, 0.4, 0.7
    results = [Result(row, (), [{"species_f1": f1}]) for row, f1 in zip(rows, f1s, strict=True)]
    table = Comparison(Study.MASKED, True, tuple(results), ()).table()
    gains = [row[HEADINGS.index("Gain")] for row in table]
    assert gains == ["", "", "20.0", *["-4.0"] * 7, "", "", "30.0"]
    with pytest.raises(NoctuleError, match="needs the method self-training"):
        ablations_of(rows[:2])


class Runner:
    """Scores from a formula: the highest rate diverges, and more updates help less and less."""

    def __init__(self):
        self.rates = defaultdict(set)

    def outcome(self, row, seed, rates, part):
        assert part == VALIDATION
        self.rates[row.recipe.method].add(rates[-1])
        f1 = 0.8 - (3 if row.recipe.method == "supervised" else 12) / row.recipe.updates + rates[-1]
        return {} if rates[-1] > 1e-3 else {"species_f1": f1}


@pytest.mark.parametrize(
    ("most", "updates", "moves"),
    [(100, 100, [None, None]), (400, 200, [0.75, 3]), (10_000, 400, [0.375, 1.5])],
)
def test_the_budget_doubles_until_every_method_settles(most, updates, moves):
    runner, rows = Runner(), rows_of(Study.FIELD, ["pseudo-label"], (), "pulse", 100)
    tuned = tune(runner, rows, RATE_FACTORS, 100, most)
    assert [each.row.recipe.updates for each in tuned] == [updates] * 2
    assert [each.doubling_points for each in tuned] == pytest.approx(moves)
    assert [each.rates for each in tuned] == [(5e-4,), (5e-4, 5e-4)]
    assert runner.rates["pseudo-label"] == runner.rates["supervised"]


def test_labels_are_swapped_only_in_training_and_within_the_genus():
    names = ["Myotis myotis", "Myotis nattereri", "Nyctalus noctula", "Myotis", "Noise"] * 40
    items = [Labelled(None, (Label(parse_label(name)[0]),), "") for name in names]
    swapped = swap_within_genus(items, np.arange(200) < 100, 0.15, 0)
    changed = [at for at in range(200) if swapped[at] != items[at]]
    assert len(changed) == 15
    assert max(changed) < 100
    for at in changed:
        assert {names[at], swapped[at].labels[0].taxon.name} == set(names[:2])


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """Shared, so that each corpus is simulated once."""
    return tmp_path_factory.mktemp("study")


def test_a_run_that_diverges_is_reported_so(out, monkeypatch):
    class Exploding(Term):
        def forward(self, network, batch):
            return network.score(*batch.inputs).logits.sum() / 0

    monkeypatch.setitem(METHODS, "exploding", (SUPERVISED, Stage("exploding", Exploding)))
    options = {"seeds": 1, "updates": 2, "rate_factors": (1,)}
    done = compare(out=out, recordings=100, methods=["exploding"], **options)
    assert [row[3] == "diverged in 1 of 1" for row in done.table()] == [False, False, True]
    with (out / "masked-runs.csv").open(encoding="utf-8-sig") as file:
        runs = [(bool(run["species_f1"]), run["diverged"]) for run in csv.DictReader(file)]
    assert runs == [(True, "False"), (True, "False"), (False, "True")]


@pytest.mark.parametrize("study", ["masked", "field"])
def test_the_head_is_marked_and_far_beats_chance(out, study):
    done = compare(out=out, recordings=100, study=study, methods=["head"], seeds=1)
    assert all("has seen the simulator" in row[0] and row[1] == "" for row in done.table())
    assert all(result.percent("species_accuracy") > 40 for result in done.results)


@pytest.mark.parametrize(("study", "rows"), [("masked", 6), ("field", 4), ("smoothing", 8)])
def test_a_tiny_study_is_written_and_never_repeated(out, study, rows):
    methods = ("pseudo-label", "self-training")
    options = {"study": study, "methods": methods, "updates": 2, "rate_factors": (1,)}
    options["seeds"] = 2 if study == "masked" else 1
    first = compare(out=out, recordings=100, **options)
    with (out / f"{study}.csv").open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == rows
    assert (out / f"{study}.png").read_bytes().startswith(b"\x89PNG")
    (out / LEDGER_NAME).unlink()  # as release 0.1 left it
    stages = set()
    again = compare(out=out, recordings=100, progress=lambda s, *_: stages.add(s), **options)
    assert again.table() == first.table()
    assert stages == {"Rows of the study"}


@pytest.mark.parametrize("name", ["masked.csv", "masked.png", "skiba-like-100/calls.csv"])
def test_a_study_stops_before_any_work_if_a_users_file_is_in_the_way(tmp_path, name):
    own = tmp_path / name
    own.parent.mkdir(exist_ok=True)
    own.write_text("my own")
    with pytest.raises(NoctuleError, match="choose another --out"):
        compare(out=tmp_path, recordings=100)
    assert [path.read_text() for path in tmp_path.rglob("*.*")] == ["my own"]
