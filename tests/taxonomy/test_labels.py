import csv
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from noctule.taxonomy import (
    BAT,
    NOISE,
    LabelError,
    Taxon,
    coarser,
    english_name,
    genus_of,
    home_region,
    parse_label,
    species_key,
)
from noctule.taxonomy.catalogue import all_species, groupings

PIP, SOPRANO = "Pipistrellus pipistrellus", "Pipistrellus pygmaeus"


def names(text):
    return [taxon.name for taxon in parse_label(text)]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        *((text, PIP) for text in ("PIPPIP", "Pippip", "ppip", "Common Pipistrelle")),
        ("  pipistrellus\N{NO-BREAK SPACE} PIPISTRELLUS ", PIP),
        ("Pipistrellus_pygmaeus", SOPRANO),
        ("P. pygmaeus", SOPRANO),
        ("Pipistrellus pygmaeus (social)", SOPRANO),
        ("Soprano pipistrelle (Pipistrellus pygmaeus)", SOPRANO),
        ("Pipistrellus pygmaeus (Leach, 1825)", SOPRANO),
        ("Daubenton\N{RIGHT SINGLE QUOTATION MARK}s", "Myotis daubentonii"),
        ("Myotis daubentoni", "Myotis daubentonii"),
        ("Myotis myotis", "Myotis myotis"),
        ("Myotis nattereri nattereri", "Myotis nattereri"),
        ("Greater mouse-eared bat", "Myotis myotis"),
        ("MYAR", "Myotis auriculus"),
        ("MYAU", "Myotis austroriparius"),
        ("Paur", "Plecotus auritus"),
        ("Paus", "Plecotus austriacus"),
        ("CNESER", "Eptesicus serotinus"),
        ("cnephaeus serotinus", "Cnephaeus serotinus"),
        ("Barbastellus barbastellus", "Barbastella barbastellus"),
        ("Myotis sp. A", "Myotis crypticus"),
        ("Uroderma_bilobatum", "Uroderma bilobatum"),
        ("Novagenus mirabilis", "Novagenus mirabilis"),
    ],
)
def test_species(text, name):
    assert parse_label(text) == (Taxon(name, "species"),)


@pytest.mark.parametrize(
    ("text", "name", "rank"),
    [
        *((text, "Myotis", "genus") for text in ("Myotis sp.", "Myotis spp.", "Mysp", "MYOSPP")),
        ("Labo/", "Lasiurus", "genus"),
        ("Mylu/Myvo", "Myotis lucifugus/volans", "complex"),
        ("MYVOMYLU", "Myotis lucifugus/volans", "complex"),
        ("EPFULANO", "Eptesicus fuscus/Lasionycteris noctivagans", "complex"),
        ("MbraMmys", "Myotis brandtii/mystacinus", "complex"),
        ("M. mystacinus/brandtii", "Myotis brandtii/mystacinus", "complex"),
        ("Myotis_mystacinus_or_brandtii", "Myotis brandtii/mystacinus", "complex"),
        ("Myotis_brandtii_mystacinus", "Myotis brandtii/mystacinus", "complex"),
        ("Myotis blythii/myotis", "Myotis blythii/myotis", "complex"),
        ("Myotis daubentonii/myotis", "Myotis daubentonii/myotis", "complex"),
        ("MYOTIS DAUBENTONII/MYOTIS", "Myotis daubentonii/myotis", "complex"),
        ("Plecotus/Myotis", "Myotis/Plecotus", "complex"),
        ("NSL", "Nyctaloid", "complex"),
        ("HighF", "HiF", "bat"),
        *((text, BAT.name, "bat") for text in ("NoID", "No ID", "Chiroptera sp.")),
        *((text, "Noise", "none") for text in ("NOISE", "no-bat", "NOTBAT", "Brown Rat", "Birds")),
        *((text, "Noise", "none") for text in ("Tettigonia viridissima", "Dark Bush-cricket")),
    ],
)
def test_labels_above_the_species(text, name, rank):
    assert parse_label(text) == (Taxon(name, rank),)


@pytest.mark.parametrize("between", [",", "; ", "|", "-", " ", "_", " & ", " and ", "+"])
def test_several_species(between):
    assert names(f"PIPPIP{between}PIPPYG") == [PIP, SOPRANO]


def test_noise_beside_a_bat_and_repeats_are_dropped():
    assert names("Noise, EPTSER, Cnephaeus serotinus") == ["Eptesicus serotinus"]


@pytest.mark.parametrize("text", ["", " ", "NA", "n/a", "-", "NoAutoID", ";"])
def test_no_label(text):
    assert parse_label(text) == ()


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("Pipistrellus pipistrelus", PIP),
        ("Pipistrelus pygmeus", SOPRANO),
        ("Myotis natereri", "Myotis nattereri"),
        ("Myotis myoits", "Myotis myotis"),
        ("Nyctalus noctule", "Nyctalus noctula"),
        ("Comon pipistrelle", PIP),
        ("Myotis brantii/mystacinus", "Myotis brandtii"),
        ("PIPPYGG", SOPRANO),
    ],
)
def test_a_near_miss_gets_a_suggestion(text, meant):
    with pytest.raises(LabelError, match=f"'{text}'.*Did you mean {meant}"):
        parse_label(text)


@pytest.mark.parametrize(
    "name",
    [
        *("Myotis evotis", "Myotis levis", "Myotis keaysi", "Myotis riparius", "Myotis oxyotus"),
        *("Myotis pilosus", "Myotis petax", "Myotis longipes", "Myotis chinensis", "Mops mops"),
        *("Myotis albescens", "Myotis nigricans", "Myotis pequinius", "Myotis macrotarsus"),
        *("Pipistrellus hesperidus", "Pipistrellus hesperus", "Pipistrellus abramus", "Ia io"),
        *("Rhinolophus sinicus", "Rhinolophus cognatus", "Rhinolophus denti", "Lasiurus egregius"),
        *("Miniopterus australis", "Eptesicus furinalis", "Nycteris macrotis", "Eumops hansae"),
        *("Scotophilus kuhlii", "Murina aurata", "Neoromicia somalica", "Molossus rufus"),
        "Histiotus macrotus",
    ],
)
def test_real_species_with_similar_names_stand(name):
    assert parse_label(name) == (Taxon(name, "species"),)


@pytest.mark.parametrize(
    "text",
    [
        *("North meadow", "Water tower", "EATO", "NYC", "Myotis cf. myotis", "Myotis unknown"),
        *("Myotis daubentonii?", "not a cricket", "PIPPIP with noise", "x" * 501),
        "Plecotus PLESPP",
    ],
)
def test_other_text_is_refused(text):
    with pytest.raises(LabelError):
        parse_label(text)


def test_every_catalogued_name_means_its_own_species():
    for species in all_species().values():
        for text in (species.name, *species.english, *species.synonyms, *species.codes):
            assert [taxon.key for taxon in parse_label(text)] == [species.name], text
    codes = Counter(code.lower() for each in all_species().values() for code in each.codes)
    assert max(codes.values()) == 1


def test_every_group_is_spelled_as_its_members_would_spell_it():
    for group in groupings().values():
        for text in (group.name, *group.aliases):
            assert parse_label(text) == (Taxon(group.name, group.rank),)
        if "/" in group.name:
            assert names("/".join(reversed(group.members))) == [group.name]


@given(st.lists(st.sampled_from([*all_species(), "Myotis", "Plecotus"]), min_size=2, max_size=4))
def test_an_either_or_label_covers_its_choices_and_parses_back(choices):
    (taxon,) = parse_label("/".join(choices))
    assert all(taxon.covers(choice) for choice in choices)
    assert not taxon.covers("Uroderma bilobatum")
    assert parse_label(taxon.name) == (taxon,)


WORDS = ["Myotis", "myotis", "PIPPIP", "sp.", "nova", "Noise", "NSL", "Epfu", "Cnephaeus", "or"]


@given(st.lists(st.sampled_from([*WORDS, *" /,-_()"]) | st.text(max_size=3)).map("".join))
def test_any_text_is_refused_or_gives_names_that_parse_back(text):
    try:
        taxa = parse_label(text)
    except LabelError as error:
        message, taxa = str(error), ()
        assert message.startswith("The label")
    assert all(parse_label(taxon.name) == (taxon,) for taxon in taxa)


def test_synonyms_agree():
    assert species_key("Cnephaeus serotinus") == species_key("Eptesicus serotinus")
    assert species_key("Laephotis capensis") == species_key("Neoromicia capensis")
    assert genus_of("Aeorestes cinereus") == "Lasiurus"
    assert genus_of("Laephotis botswanae") == "Laephotis"  # Only part of Neoromicia moved.
    assert english_name("Cnephaeus nilssonii") == "Northern bat"
    assert parse_label("Cnephaeus")[0].covers("Eptesicus nilssonii")


def test_what_a_label_covers():
    (nyctaloid,) = parse_label("Nyctaloid")
    assert nyctaloid.covers("Cnephaeus serotinus")
    assert not nyctaloid.covers("Eptesicus fuscus")
    assert BAT.covers(PIP)
    assert not BAT.covers("Noise")
    assert not NOISE.covers(PIP)


def test_coarser_labels_come_narrowest_first():
    def steps(species):
        return [taxon.name for taxon in coarser(species)]

    assert steps("Myotis brandtii") == ["Myotis brandtii/mystacinus", "Myotis"]
    assert steps("Nyctalus noctula") == ["Nyctalus", "Nyctaloid"]
    assert steps("Uroderma bilobatum") == ["Uroderma"]


def test_every_measured_species_is_catalogued(shared):
    with (shared / "call-parameters.csv").open(encoding="utf-8") as file:
        regions = {row["species"]: row["region"] for row in csv.DictReader(file)}
    del regions["Leptonycteris sp."]
    regions["Rhinolophus blasii"] = "europe"  # It lives in both.
    assert {name: home_region(name).replace("-", "_") for name in regions} == regions


def test_every_nabat_code_resolves(shared):
    path = shared / "formats/nabat/Bulk_Mobile_Acoustic_Full_Template.csv"
    codes = path.read_text("utf-8").splitlines()[1].split(",")[11].split("|")
    assert len(codes) > 150
    assert [code for code in codes if len(parse_label(code)) != 1] == []


@pytest.mark.parametrize("text", ["Myotis daubentonii\nPlecotus", "Plecotus auritus NYCLEI"])
def test_a_second_bat_is_never_dropped_as_a_subspecies(text):
    with pytest.raises(LabelError):
        parse_label(text)
