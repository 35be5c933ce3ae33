"""Names, codes, genera and ranges of bats. Every label in the product resolves here."""

from noctule.taxonomy.catalogue import (
    codes_of,
    english_name,
    genus_of,
    home_region,
    species_key,
)
from noctule.taxonomy.labels import LabelError, is_catalogued, parse_label
from noctule.taxonomy.lists import list_names, named_singly, species_list
from noctule.taxonomy.regions import region_contains, region_names
from noctule.taxonomy.taxon import BAT, NOISE, Rank, Taxon, coarser

__all__ = [
    "BAT",
    "NOISE",
    "LabelError",
    "Rank",
    "Taxon",
    "coarser",
    "codes_of",
    "english_name",
    "genus_of",
    "home_region",
    "is_catalogued",
    "list_names",
    "named_singly",
    "parse_label",
    "region_contains",
    "region_names",
    "species_key",
    "species_list",
]
