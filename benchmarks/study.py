"""The paper's three studies, beside its own figures: python benchmarks/study.py [--full] [PART]...

docs/study.md lists the parts and their hours. Runs are kept in build/study, so a stopped study
carries on; delete that folder after changing the code.
"""

import sys

from common import ROOT, show

from noctule import compare
from noctule.study.designs import Row, Study
from noctule.study.results import HEADINGS
from noctule.training.methods import METHODS

KEPT = ROOT / "build" / "study"
QUICK = {"recordings": 6000, "updates": 600, "our_optimiser": True, "rate_factors": [1]}
FULL = {"recordings": 6000, "updates": 1000, "max_updates": 16_000}
"""The paper's own optimiser at four rates, with the budget doubled until every row settles."""

ON_BAT = {"backbone": "bat", "methods": ["pseudo-label"], "mask_sequences": True, "augment": False}
FIELD = {"study": "field", "methods": ["byol", "fixmatch", "pseudo-label", "self-training"]}
PARTS = {
    "masked": {"methods": [*METHODS]},
    "field": FIELD,
    "smoothing": {"study": "smoothing"},
    "sequences": {"methods": ["pseudo-label"], "mask_sequences": True},
    "bat": ON_BAT | {"seeds": 1},
    "ablation": {"methods": ["self-training"], "ablate": True},
    "head": {"methods": ["head"]},
}
QUICK_PARTS = {  # so few updates settle only on few labels
    "field": {"fractions": [0.3]},
    "smoothing": {"fractions": [0.1]},
    "bat": {"recordings": 1000, "updates": 250, "rate_factors": [0.3]},
}
# Species macro-F1 in the paper's Table 2, Table 3 and Figure 2.
PUBLISHED = {
    Study.MASKED: {
        ("supervised", 1): 80.3,
        ("supervised", 0.1): 62.5,
        ("autoencoder", 0.1): 53.6,
        ("byol", 0.1): 57.7,
        ("noisy-student", 0.1): 67.5,
        ("fixmatch", 0.1): 68.7,
        ("pseudo-label-then-fixmatch", 0.1): 69.8,
        ("fixmatch-then-pseudo-label", 0.1): 68.0,
        ("pseudo-label", 0.1): 73.5,
    },
    Study.FIELD: {
        ("supervised", 1): 48.7,
        ("byol", 1): 49.0,
        ("fixmatch", 1): 49.0,
        ("pseudo-label", 1): 53.6,
    },
    Study.SMOOTHING: {
        "hard targets": 74.4,
        "uniform targets": 76.3,
        "genus targets": 76.0,
        "both targets": 79.2,
    },
}


def published(study: Study, row: Row) -> float | str:
    if study == Study.SMOOTHING:
        return "" if row.swapped else PUBLISHED[study][row.family]
    key = (row.recipe.method, row.fraction if study == Study.MASKED else 1)
    return PUBLISHED[study].get(key, "") if row.family.startswith("paper recipe") else ""


def main(*arguments: str) -> None:
    for part in [each for each in arguments if each != "--full"] or PARTS:
        size = FULL if "--full" in arguments else QUICK | QUICK_PARTS.get(part, {})
        done = compare(out=KEPT, **size | PARTS[part])
        rows = [
            (*cells, result.rates, published(done.study, result.row))
            for cells, result in zip(done.table(), done.results, strict=True)
        ]
        show(f"{part}: {done.title}", (*HEADINGS, "Rates", "The paper's macro-F1"), rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
