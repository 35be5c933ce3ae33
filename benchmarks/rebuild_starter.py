"""Rebuild the encoder, its prior and every shipped head: python benchmarks/rebuild_starter.py

It takes about 80 minutes on two cores, and 8 GB of disk in build/. A stopped run carries on.
"""

from dataclasses import replace

from accuracy import part, scored
from common import NOCTULE, ROOT, timed

from noctule import load_model
from noctule.model.card import STARTER
from noctule.training.building import rebuild_regions
from noctule.training.conversion.packing import pack, unpack
from noctule.training.prior import train_prior
from noctule.training.table_network import DECISION, THRESHOLDS

BUILT, PRIOR = ROOT / "build" / "europe.noctule", ROOT / "build" / "prior.npz"
OPTIONS = ("--from", "scratch", "--scenes", 200_000, "--name", "European starter")


def findings(model) -> tuple[str, ...]:
    europe, foreign = scored("europe", model), scored("other-regions", model)
    mistakes = (f"{a} as {b} ({n})" for (a, b), n in europe.confusion.most_common() if a != b)
    untested = len(model.species) - len(europe.by_species)
    return (
        f"On real recordings of {len(europe.by_species)} of its species, its best guess was right "
        f"for {europe.accuracy}, with macro-F1 {europe.macro_f1:.2f}. On those that had no part in "
        f"choosing any setting: {part(europe, 'check').accuracy}. Intervals are 95%. Over a third "
        f"of the recordings are of Pipistrellus pipistrellus. {untested} "
        "of its species have no recording among them.",
        f"It named a species for {europe.shares['Named to species']}, and was right for "
        f"{europe.shares['Right when named to species']}. Of bats from other regions, "
        + str(foreign.shares["Unknown species given a known one's name"])
        + " got a European name.",
        f"Its best guess mistook {', '.join(mistakes)}.",
        "Expect confusion among Myotis; among Nyctalus, Eptesicus and Vespertilio; among Plecotus; "
        "and between Pipistrellus kuhlii and nathusii. A scarce species that calls like a "
        "widespread one gets the latter's name, unless a species list rules that out. A "
        "pipistrelle's social calls, other than its song, can pass for a larger bat.",
        " ".join(model.card.findings[1:]),
    )


def main() -> None:
    if not BUILT.exists():
        timed(*NOCTULE, "model", "build", "europe", "--out", BUILT, *OPTIONS)
    built = load_model(BUILT)
    card = built.card.model_copy(update={"thresholds": THRESHOLDS, "decision": DECISION})
    model = pack(unpack(built.file), card)
    if not PRIOR.exists():
        PRIOR.write_bytes(train_prior(model).to_bytes())
    card = card.model_copy(update={"findings": findings(model)})
    replace(model.file, card=card, prior_arrays=PRIOR.read_bytes()).write(STARTER)
    rebuild_regions()


if __name__ == "__main__":
    main()
