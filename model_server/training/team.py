"""The processes that torchrun starts for one training run. Without torchrun there is just this one."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, distributed


@dataclass(frozen=True)
class Team:
    rank: int
    size: int
    device: torch.device

    def average(self, tensors: Sequence[Tensor]) -> None:
        """Replace each tensor by its mean over the processes."""
        if self.size > 1:
            joined = torch.cat([tensor.flatten() for tensor in tensors])
            distributed.all_reduce(joined)
            for tensor, total in zip(tensors, joined.split([tensor.numel() for tensor in tensors]), strict=True):
                tensor.copy_(total.view_as(tensor) / self.size)


def joined_team() -> Team:
    """Each process takes a GPU of its own, if there are enough."""
    size, local_rank = int(os.environ.get("WORLD_SIZE", 1)), int(os.environ.get("LOCAL_RANK", 0))
    has_gpu = torch.cuda.is_available() and torch.cuda.device_count() >= int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    device = torch.device("cuda", local_rank) if has_gpu else torch.device("cpu")
    if size == 1:
        return Team(0, 1, device)
    if not distributed.is_initialized():
        if has_gpu:
            torch.cuda.set_device(device)
        distributed.init_process_group("nccl" if has_gpu and distributed.is_nccl_available() else "gloo")
    return Team(distributed.get_rank(), size, device)
