"""Choosing the device and the precision to train with."""

from functools import cache
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from noctule.errors import NoctuleError


def choose_device(name: str = "auto") -> torch.device:
    """The device called ``name``. "auto" is a GPU if PyTorch can use one, and else the CPU."""
    cuda = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    usable = ["cuda"] * bool(cuda) + cuda + ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    name = usable[0] if name.lower() == "auto" else name.lower()
    if name not in usable:
        raise NoctuleError(
            f"PyTorch cannot use the device '{name}' here. Choose from: auto, {', '.join(usable)}. "
            "An NVIDIA card needs its driver and PyTorch's CUDA build."
        )
    return torch.device(name)


def upload(array: NDArray[Any], device: torch.device) -> Tensor:
    """Copy to the device. A GPU queues the copy, so Python need not wait for its earlier work."""
    tensor = torch.from_numpy(array)
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


@cache
def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware itself does bfloat16; emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    abilities = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(abilities.get("avx512_bf16") or abilities.get("amx_bf16"))


def mixed_precision(device: torch.device) -> torch.autocast:
    enabled = has_bfloat16(device)
    return torch.autocast(device.type if enabled else "cpu", torch.bfloat16, enabled=enabled)
