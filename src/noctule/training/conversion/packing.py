"""Between a PyTorch network and a model file."""

import copy
import io
import warnings

import torch
from safetensors.torch import load, save

from noctule.model.card import Card, ModelFile
from noctule.model.classifier import Model
from noctule.model.front_ends import pulses, windows
from noctule.model.runtime import named_inputs
from noctule.training.conversion.quantising import quantised
from noctule.training.networks.base import Network
from noctule.training.networks.bat import BatTransformer
from noctule.training.networks.pulse import PulseNetwork
from noctule.training.networks.world import WorldNetwork


def new_network(card: Card) -> Network:
    if isinstance(card.front_end, pulses.PulseFrontEnd):
        kind = WorldNetwork if card.front_end.is_world else PulseNetwork
        return kind(len(card.taxa), sigmoid_head=card.recipe.get("sigmoid_head", False))
    return BatTransformer(len(card.taxa), card.pooling).to(memory_format=torch.channels_last)  # type: ignore[call-overload, unused-ignore]


def unpack(file: ModelFile) -> Network:
    network = new_network(file.card)
    network.load_state_dict(load(file.weights))
    return network.eval()


def pack(network: Network, card: Card, *, exact: bool = False) -> Model:
    """Export to ONNX beside the float weights. A pulse network is quantised unless ``exact``."""
    network = copy.deepcopy(network).cpu().eval().requires_grad_(False)
    if isinstance(card.front_end, pulses.PulseFrontEnd):
        patches = torch.zeros(5, len(pulses.OFFSETS_MS), pulses.ROWS)
        members, slots = map(torch.from_numpy, pulses.pack([3, 2]))
        example = (patches, torch.zeros(5, card.front_end.context_features), members, slots)
        axes = [{0: "pulses"}, {0: "pulses"}, {0: "sequences", 1: "length"}, {0: "pulses"}]
    else:
        silence = torch.zeros(windows.SEQUENCE_FRAMES).numpy()
        example = (torch.from_numpy(card.front_end.spectrogram(silence)).repeat(2, 1, 1),)  # type: ignore[assignment]
        axes = [{0: "sequences"}]
    names = list(named_inputs(*example))
    outputs = [*("logits", "kinds", "extents")[: len(network(*example)) - 1], "embedding"]
    graph = io.BytesIO()
    # The tracing exporter takes half a second; its successor takes ten, at every validation.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            example,
            graph,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=20,
            input_names=names,
            output_names=outputs,
            dynamic_axes=dict(zip(names, axes, strict=True)) | {name: {0: "n"} for name in outputs},
        )
    onnx = graph.getvalue()
    if isinstance(card.front_end, pulses.PulseFrontEnd) and not exact:
        onnx = quantised(onnx, card.front_end)
    weights = save({name: value.contiguous() for name, value in network.state_dict().items()})
    return Model(ModelFile(card, onnx, weights), card.species)
