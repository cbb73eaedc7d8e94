"""Where the network runs: in numpy, or in torch on a GPU. The solvers always run on the processor."""

import importlib.util
from dataclasses import replace

from ..errors import PoiseError
from ..generate.model import Model

AUTO, NUMPY = "auto", "numpy"


def chosen_device(name: str) -> str:
    """`auto` is a GPU if torch is installed and sees one, else numpy, which is the quicker on a processor."""
    has_torch = importlib.util.find_spec("torch") is not None
    if name == NUMPY or (name == AUTO and not has_torch):
        return NUMPY
    if not has_torch:
        raise PoiseError(f'The device "{name}" needs PyTorch. Install it, or leave --device out.')
    import torch

    if name == AUTO:
        return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else NUMPY
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).partition("\n")[0]
        raise PoiseError(f'PyTorch cannot use the device "{name}" ({reason:.120}). Leave --device out.') from error
    return name


def on_device(model: Model, device: str) -> Model:
    if device == NUMPY:
        return model
    from .torch_denoiser import TorchDenoiser

    return replace(model, denoiser=TorchDenoiser.of(model.denoiser, device))
