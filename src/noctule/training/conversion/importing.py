"""Loading the BAT authors' published checkpoint."""

import pickle
import re
from pathlib import Path

import torch

from noctule.errors import NoctuleError
from noctule.model.card import Card
from noctule.model.classifier import Model
from noctule.model.saving import check_model_path, save_model
from noctule.training.conversion.packing import new_network, pack
from noctule.training.networks.bat import FRONT_END

BAT_SPECIES = (
    "Rhinolophus ferrumequinum",
    "Rhinolophus hipposideros",
    "Myotis daubentonii",
    "Myotis brandtii",
    "Myotis mystacinus",
    "Myotis emarginatus",
    "Myotis nattereri",
    "Myotis myotis",
    "Myotis dasycneme",
    "Nyctalus noctula",
    "Nyctalus leisleri",
    "Pipistrellus pipistrellus",
    "Pipistrellus nathusii",
    "Pipistrellus kuhlii",
    "Eptesicus serotinus",
    "Eptesicus nilssonii",
    "Miniopterus schreibersii",
    "Vespertilio murinus",
)
"""The checkpoint does not say what its outputs are."""

_OUR_NAMES = {
    r"^cls_token": "class_token",
    r"^pos_encoder": "positions",
    r"^patch_embedding": "encoder",
    r"^transformer_encoder\.": "",
    r"\.0\.norm": ".attention_norm",
    r"\.1\.norm": ".feed_norm",
    r"0\.fn\.to_qkv": "qkv",
    r"0\.fn\.to_out\.0": "project",
    r"1\.fn\.net\.0": "expand",
    r"1\.fn\.net\.3": "contract",
    r"^classifier\.0": "norm",
    r"^classifier\.1": "head",
}


def model_import(checkpoint: str | Path, out: str | Path) -> Model:
    """Turn ``BigBAT.pth`` into a model file. Only tensors are read, so no code in it can run."""
    checkpoint = Path(checkpoint)
    if not checkpoint.is_file():
        raise NoctuleError(f"{checkpoint}: there is no such file. Check its name and folder.")
    check_model_path(Path(out))
    card = Card(
        name="BAT",
        region="europe",
        taxa=BAT_SPECIES,
        front_end=FRONT_END,
        pooling="mean",
        lowest_rates_hz={BAT_SPECIES[0]: 172_000, BAT_SPECIES[1]: 220_500},
        training="Its weights are those published by Fundel, Braun and Gottwald (2023).",
        findings=("It has no noise class, and it often misnames clips shorter than 0.8 s.",),
    )
    network = new_network(card)
    try:
        theirs = torch.load(checkpoint, map_location="cpu", weights_only=True)
        network.load_state_dict({_our_name(name): value for name, value in theirs.items()})
    except pickle.UnpicklingError, RuntimeError, AttributeError, EOFError, LookupError, TypeError:
        raise NoctuleError(
            f"{checkpoint}: this is not the plain weights of BAT for 18 species. "
            "Give the authors' BigBAT.pth."
        ) from None
    model = pack(network, card)
    save_model(model.file, Path(out))
    return model


def _our_name(name: str) -> str:
    for theirs, ours in _OUR_NAMES.items():
        name = re.sub(theirs, ours, name)
    return name
