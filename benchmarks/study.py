"""The paper's three studies, and ours beside them: python benchmarks/study.py [PART]...

The parts are masked, field, smoothing, budget and real. All take about three hours
of one core. Runs are kept in build/study, so a stopped study carries on; delete that folder
after changing the code.
"""

import sys

from common import RECORDINGS, ROOT, show

from noctule import compare
from noctule.study.results import HEADINGS

KEPT = ROOT / "build" / "study"
OURS = {"methods": ["self-training"]}
# The paper's SGD collapses at twice its own rate. It is also slow, so it runs the winner alone.
PAPERS = {"methods": ["pseudo-label"], "rate_factors": [0.5, 1]}
QUICKER = {"our_optimiser": True}
FULL = {"methods": ["supervised"], "fractions": [1], "seeds": 1}
# There are too few real recordings to pick a learning rate on, and they need fewer updates.
REAL = {
    "labelled": RECORDINGS / "europe",
    "labels": RECORDINGS / "manifest.csv",
    "methods": ["pseudo-label", "self-training"],
    "rate_factors": [0.5],
    "updates": 200,
}
PARTS = {
    "masked": [PAPERS, QUICKER, OURS | {"fractions": [0.05]}],
    "field": [
        {"study": "field"} | options
        for options in (
            PAPERS,
            QUICKER | {"methods": ["byol", "fixmatch", "pseudo-label"], "rate_factors": [0.3, 1]},
            OURS | {"fractions": [1, 0.1]},
        )
    ],
    "smoothing": [{"study": "smoothing", "rate_factors": [3]} | QUICKER],  # as picked when masked
    "budget": [
        FULL | options | {"updates": updates}
        for options in ({"rate_factors": [1]}, QUICKER | {"rate_factors": [1]})
        for updates in (1000, 2000)
    ],
    "real": [
        REAL | {"fractions": [0.3]},
        REAL | {"study": "field", "unlabelled": [RECORDINGS / "unlabelled"]},
    ],
}


def main(*parts: str) -> None:
    for part in parts or PARTS:
        for options in PARTS[part]:
            done = compare(out=KEPT, **options)
            rows = [
                (*row, ", ".join(f"{f1:.1f}" for f1 in result.percent("species_f1")), result.rates)
                for row, result in zip(done.table(), done.results, strict=True)
            ]
            show(f"{part}: {done.title}", (*HEADINGS, "Each seed's macro-F1", "Rates"), rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
