"""The torch twin of `generate.denoiser.Denoiser`."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...generate.codec import LATENT
from ...generate.cues import CUES
from ...generate.denoiser import LEVEL_FREQUENCIES, REACH, scalings
from ...generate.frames import MANNER_SIZE
from ...network import NORM_EPSILON

THEME, CODE, NOTICED = 160, 24, 96


def _normalised(hidden: Tensor) -> Tensor:
    return hidden * torch.rsqrt(
        torch.linalg.vector_norm(hidden, dim=-1, keepdim=True) ** 2 / hidden.shape[-1] + NORM_EPSILON
    )


def _quiet(layer: nn.Linear, factor: float) -> nn.Linear:
    with torch.no_grad():
        for parameter in layer.parameters():
            parameter *= factor
    return layer


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        shifts = torch.arange(-REACH, REACH + 1)
        self.kernel = nn.Parameter(torch.randn(width, len(shifts)) * 0.3 / (1 + shifts.abs() / 2) + 0.7 * (shifts == 0))
        self.scale, self.shift = _quiet(nn.Linear(THEME, width), 0.1), _quiet(nn.Linear(THEME, width), 0.1)
        inner = 3 * width // 2
        self.gate, self.value = nn.Linear(width, inner, bias=False), nn.Linear(width, inner, bias=False)
        self.mix = nn.Linear(inner, width, bias=False)

    def forward(self, hidden: Tensor, setting: Tensor, awake: Tensor | None = None) -> Tensor:
        # As an image with its channels last, which needs no copy and is the quickest form on a CPU.
        image, kernel = _normalised(hidden)[:, None].permute(0, 3, 1, 2), self.kernel[:, None, None]
        mixed = functional.conv2d(image, kernel, padding=(0, REACH), groups=len(kernel)).permute(0, 2, 3, 1)[:, 0]
        mixed = torch.addcmul(self.shift(setting), mixed, 1 + self.scale(setting))
        units = functional.silu(self.gate(mixed)) * self.value(mixed)
        return hidden + self.mix(units if awake is None else units * awake.to(units.dtype))


class Denoiser(nn.Module):
    spread: Tensor  # of each number in a token
    manner_mean: Tensor
    manner_deviation: Tensor

    def __init__(self, concepts: int, width: int, blocks: int) -> None:
        super().__init__()
        self.is_coarse = False  # whether the blocks run in bfloat16
        for name, size in (("spread", LATENT), ("manner_mean", MANNER_SIZE), ("manner_deviation", MANNER_SIZE)):
            self.register_buffer(name, torch.ones(size))
        self.notice, self.encode = nn.Linear(MANNER_SIZE, NOTICED), nn.Linear(NOTICED, CODE)
        self.tags, self.code = nn.Linear(concepts, THEME, bias=False), nn.Linear(CODE, THEME)
        nn.init.normal_(self.tags.weight, std=0.6)
        self.level, self.setting = nn.Linear(2 * len(LEVEL_FREQUENCIES), THEME), nn.Linear(THEME, THEME)
        self.first, self.cues = nn.Linear(3 * LATENT, width), nn.Linear(CUES, width, bias=False)
        self.blocks = nn.ModuleList(Block(width) for _ in range(blocks))
        self.last_scale, self.last = _quiet(nn.Linear(THEME, width), 0.1), _quiet(nn.Linear(width, LATENT), 0.05)

    def theme_of(self, tags: Tensor, manners: Tensor, has_manner: Tensor) -> Tensor:
        code = self.encode(functional.silu(self.notice((manners - self.manner_mean) / self.manner_deviation))).tanh()
        return self.tags(tags) + has_manner[:, None] * self.code(code)

    def forward(
        self, noisy: Tensor, levels: Tensor, cues: Tensor, themes: Tensor, awake: Tensor | None = None
    ) -> Tensor:
        """The clean tokens. `levels`, `themes` and `awake`, dropout's factors, have one row for each window."""
        into, kept, out_of = scalings(levels[:, None, None], self.spread)
        angles = levels[:, None] * torch.from_numpy(LEVEL_FREQUENCIES).to(levels.device)
        setting = functional.silu(themes + self.level(torch.cat([angles.sin(), angles.cos()], dim=1)))[:, None]
        setting = setting + functional.silu(self.setting(setting))
        wider = functional.pad(noisy * into, (0, 0, 1, 1))
        hidden = self.first(torch.cat([wider[:, :-2], wider[:, 1:-1], wider[:, 2:]], dim=-1)) + self.cues(cues)
        for place, block in enumerate(self.blocks):
            # The blocks are nearly all of the work, and bear the low precision that the layers around them do not.
            with torch.autocast(hidden.device.type, torch.bfloat16, enabled=self.is_coarse):
                hidden = block(hidden, setting, None if awake is None else awake[:, place, None])
        return kept * noisy + out_of * self.last(_normalised(hidden) * (1 + self.last_scale(setting)))
