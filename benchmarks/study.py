"""The paper's three studies, and ours beside them: python benchmarks/study.py [PART]...

The parts are masked, few, field, strangers, smoothing, budget and real. All take about two hours
on two cores. Runs are kept in build/study, so a stopped study carries on; delete that folder
after changing the code.
"""

import sys

from common import RECORDINGS, ROOT, show

from noctule import compare
from noctule.study.results import HEADINGS

KEPT = ROOT / "build" / "study"
OURS = ["self-training"]
# There are too few real recordings to pick a learning rate on, and they need fewer updates.
REAL = {
    "labelled": RECORDINGS / "europe",
    "labels": RECORDINGS / "manifest.csv",
    "methods": ["fixmatch", "pseudo-label", "self-training"],
    "rate_factors": [0.5],
    "updates": 250,
}
PARTS = {
    "masked": [{}],
    "few": [{"methods": OURS, "fractions": [0.05]}],
    "field": [{"study": "field"}],
    "strangers": [{"study": "field", "methods": OURS, "fractions": [0.1]}],
    "smoothing": [{"study": "smoothing"}],
    "budget": [
        {"methods": ["supervised"], "fractions": [1], "updates": updates, "rate_factors": [1]}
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
