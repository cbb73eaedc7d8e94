"""SOAP (Vyas et al. 2024): Adam, run in the eigenbasis of each weight matrix's gradient statistics.

Pose features are strongly correlated, which plain Adam cannot see. A step costs more, but far fewer are needed.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM, SECOND_MOMENTUM, STATISTICS_MOMENTUM = 0.9, 0.99, 0.95
GATHER_EVERY, REFRESH_EVERY = 4, 100
EPSILON = 1e-10


class Soap(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(parameters, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for parameter in group["params"]:
                direction = self._direction(parameter.grad, self.state[parameter])
                parameter.mul_(1 - group["lr"] * group["weight_decay"]).sub_(direction, alpha=group["lr"])

    def _direction(self, gradient: Tensor, state: dict[str, Any]) -> Tensor:
        if not state:
            state.update(step=0, mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient))
        step = state["step"] = state["step"] + 1
        sides = () if gradient.ndim < 2 else ("outputs", "inputs")
        # The basis changes quickly at first.
        refresh = step % REFRESH_EVERY == 0 or (step < REFRESH_EVERY and step.bit_count() == 1)
        for side in sides:
            if refresh or step % GATHER_EVERY == 0:
                _gather(gradient, state, side)
            if refresh:
                _refresh_basis(state, side)
        for side in sides:
            gradient = _turned(gradient, state[f"{side}_basis"], side)
        state["mean"].lerp_(gradient, 1 - MOMENTUM)
        state["square"].mul_(SECOND_MOMENTUM).addcmul_(gradient, gradient, value=1 - SECOND_MOMENTUM)
        unbiased = (1 - SECOND_MOMENTUM**step) ** 0.5 / (1 - MOMENTUM**step)
        direction = state["square"].sqrt().add_(EPSILON).reciprocal_().mul_(state["mean"]).mul_(unbiased)
        for side in sides:
            direction = _turned(direction, state[f"{side}_basis"].T, side)
        return direction


def _turned(matrix: Tensor, basis: Tensor, side: str) -> Tensor:
    return matrix @ basis if side == "inputs" else basis.T @ matrix


def _gather(gradient: Tensor, state: dict[str, Any], side: str) -> None:
    product = gradient.T @ gradient if side == "inputs" else gradient @ gradient.T
    state[side] = state[side].lerp_(product, 1 - STATISTICS_MOMENTUM) if side in state else product


def _refresh_basis(state: dict[str, Any], side: str) -> None:
    """Also carries Adam's moments over to the new basis."""
    statistics = state[side] / (state[side].trace() + 1e-30)
    jitter = 1e-8 * torch.eye(len(statistics), device=statistics.device)
    basis = torch.linalg.eigh(statistics + jitter).eigenvectors.contiguous()
    if f"{side}_basis" in state:
        change = state[f"{side}_basis"].T @ basis
        state["mean"] = _turned(state["mean"], change, side)
        state["square"] = _turned(state["square"], change.square(), side)
    state[f"{side}_basis"] = basis
