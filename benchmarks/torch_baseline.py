"""HiCARN-1 and its loss in PyTorch, written from the paper, as the baseline for timings."""

import time
from collections.abc import Callable

import torch
from torch import nn

from hicarn_jax.models.vgg import STAGES

TILE = 40
BATCH = 64
TILES_PER_BIN = 11 / TILE  # the original computes both triangles, to 201 bins from the diagonal


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = (nn.Conv2d(channels, channels, 3, padding=1) for _ in range(2))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.relu(self.second(torch.relu(self.first(x))) + x)


class Cascade(nn.Module):
    def __init__(self, unit: Callable[[], nn.Module], length: int, channels: int) -> None:
        super().__init__()
        self.units = nn.ModuleList(unit() for _ in range(length))
        self.merges = nn.ModuleList(
            nn.Conv2d(channels * (n + 2), channels, 1) for n in range(length)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        seen = x
        for unit, merge in zip(self.units, self.merges, strict=True):
            seen = torch.cat([seen, unit(x)], dim=1)
            x = merge(seen)
        return x


def generator(channels: int = 64) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(1, channels, 3, padding=1),
        Cascade(lambda: Cascade(lambda: Residual(channels), 3, channels), 5, channels),
        nn.Conv2d(channels, 1, 3, padding=1),
    )


def vgg16() -> nn.Module:
    """With random weights, which take as long as real ones."""
    layers: list[nn.Module] = []
    before = 3
    for stage in STAGES:
        for channels in stage:
            layers += [nn.Conv2d(before, channels, 3, padding=1), nn.ReLU(inplace=True)]
            before = channels
        layers.append(nn.MaxPool2d(2))
    return nn.Sequential(*layers).requires_grad_(False)


def inference_rate(
    tiles: int,
    *,
    batch: int = BATCH,
    tuned: bool = False,
    bfloat16: bool = False,
    device: str = "cpu",
) -> float:
    """Tiles a second, the network's time alone. The defaults are how its authors run it."""
    layout = torch.channels_last if tuned else torch.contiguous_format
    dtype = torch.bfloat16 if bfloat16 else torch.float32
    network = generator().to(device, dtype, memory_format=layout).eval()  # type: ignore[call-overload]
    low = torch.rand(batch, 1, TILE, TILE).to(device, dtype, memory_format=layout)
    with torch.no_grad():
        return batch * _calls_a_second(lambda: network(low).float().cpu(), max(tiles // batch, 1))


def training_rate(steps: int, device: str = "cpu") -> float:
    """Tiles a second, at batch 64 with the whole loss."""
    network, vgg = generator().to(device), vgg16().to(device)
    optimizer = torch.optim.Adam(network.parameters(), 1e-3)
    low, high = torch.rand(2, BATCH, 1, TILE, TILE)
    mse = nn.functional.mse_loss

    def step() -> float:
        fake, real = network(low.to(device)), high.to(device)
        perceptual = mse(vgg(fake.repeat(1, 3, 1, 1)), vgg(real.repeat(1, 3, 1, 1)))
        variation = 2 * (fake.diff(dim=2).square().mean() + fake.diff(dim=3).square().mean())
        loss = mse(fake, real) + 1e-3 * perceptual + 2e-8 * variation
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss.item()

    return BATCH * _calls_a_second(step, steps)


def _calls_a_second(call: Callable[[], object], calls: int) -> float:
    for _ in range(1 + calls // 10):
        call()
    started = time.perf_counter()
    for _ in range(calls):
        call()
    return calls / (time.perf_counter() - started)
