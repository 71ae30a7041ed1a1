"""Fine weights that learn, and the integer weights that the network sees (as in BinaryConnect).

Kernels follow Muon (Jordan et al., 2024): momentum, made orthogonal by Newton and Schulz's
iteration. Biases follow Adam. All layers lie in one array, padded with zeros, which neither
method disturbs. So a step takes few launches, and a CUDA graph can hold it.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from . import design
from .design import Layer, Weights

MOMENTUM = 0.95
DECAY = 0.04  # of kernels, for each unit of the rate
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
ITERATIONS = 5
# Biases count in an activation's steps, of which a usual activation has a few dozen.
BIAS_RATE = 8
BIAS_MOMENTA = (0.9, 0.99)


def _initial_gain(layer: Layer) -> float:
    """Residual layers start by changing little, and choices start nearly even."""
    if layer.limits == design.LOGITS:
        return 0.05
    return 0.3 if layer.residual else 1.4


class Optimiser:
    def __init__(self, table: dict[str, Layer], seed: int, device: str, dtype: torch.dtype) -> None:
        self.table = table
        outputs = max(layer.outputs for layer in table.values())
        fan_in = max(layer.fan_in for layer in table.values())
        self._used = torch.zeros(len(table), outputs, fan_in, dtype=torch.bool)
        kernels = torch.randn(self._used.shape, generator=torch.Generator().manual_seed(seed))
        for i, layer in enumerate(table.values()):
            self._used[i, : layer.outputs, : layer.fan_in] = True
            kernels[i] *= _initial_gain(layer) / layer.fan_in**0.5
        self._kernels, self._used = (kernels * self._used).to(device), self._used.to(device)
        self._momentum = torch.zeros_like(self._kernels)
        self._biases, self._mean, self._square = torch.zeros(3, len(table), outputs, device=device)
        self.weights = self.quantised(dtype)
        self.parameters = [part.requires_grad_() for both in self.weights.values() for part in both]

    def _integers(self) -> tuple[Tensor, Tensor, Tensor]:
        """Each output's kernel is scaled by the largest power of two that lets it fit."""
        room = design.LARGEST_WEIGHT / self._kernels.abs().amax(-1)
        shifts = room.log2().floor().clamp(1, design.LARGEST_SHIFT)
        scales = shifts.exp2().round()
        kernels = (self._kernels * scales[..., None]).round()
        limit = design.LARGEST_WEIGHT
        return kernels.clamp(-limit, limit), (self._biases * scales).round(), scales

    def _by_layer(self, kernels: Tensor, biases: Tensor) -> dict[str, tuple[Tensor, Tensor]]:
        return {
            name: (
                kernels[i, : k.outputs, : k.fan_in].unflatten(1, (k.side, k.side, k.inputs)),
                biases[i, : k.outputs],
            )
            for i, (name, k) in enumerate(self.table.items())
        }

    def _scaled(self) -> dict[str, tuple[Tensor, Tensor]]:
        kernels, biases, scales = self._integers()
        return self._by_layer(kernels / scales[..., None], biases / scales)

    def quantised(self, dtype: torch.dtype) -> dict[str, tuple[Tensor, Tensor]]:
        """A copy of the weights, as a Network takes them."""
        packed = {"memory_format": torch.contiguous_format, "copy": True}
        return {
            name: (kernel.to(dtype, **packed), bias.to(dtype, **packed))
            for name, (kernel, bias) in self._scaled().items()
        }

    def exported(self) -> dict[str, Weights]:
        """The weights as the Reference takes them."""
        kernels, biases, scales = (array.cpu() for array in self._integers())
        parts = self._by_layer(kernels.to(torch.int8), (biases + scales / 2).int())
        shifts = scales.log2().round().to(torch.uint8)
        return {
            name: Weights(kernel.numpy(), bias.numpy(), shifts[i, : len(bias)].numpy())
            for i, (name, (kernel, bias)) in enumerate(parts.items())
        }

    def step(self, gradients: Sequence[Tensor], rate: Tensor) -> None:
        """`gradients` are those of `parameters`."""
        kernels, biases = torch.zeros_like(self._kernels), torch.zeros_like(self._biases)
        for part, gradient in zip(_flat(self._by_layer(kernels, biases)), gradients, strict=True):
            part.copy_(gradient)
        # Every batch counts alike, so that no single bad one fills the momentum.
        length = kernels.norm() + 1e-20
        kernels, biases = ((part / length).nan_to_num(0, 0, 0) for part in (kernels, biases))
        self._momentum.lerp_(kernels, 1 - MOMENTUM)
        direction = _orthogonal(kernels.lerp(self._momentum, MOMENTUM))
        self._kernels.sub_(rate * (direction + DECAY * self._kernels))
        self._mean.lerp_(biases, 1 - BIAS_MOMENTA[0])
        self._square.lerp_(biases.square(), 1 - BIAS_MOMENTA[1])
        self._biases.sub_(rate * BIAS_RATE * self._mean / (self._square.sqrt() + 1e-12))
        self._publish()

    def _publish(self) -> None:
        for parameter, part in zip(self.parameters, _flat(self._scaled()), strict=True):
            parameter.detach().copy_(part)

    def state(self) -> dict[str, Any]:
        return {
            "kernels": torch.stack([self._kernels[self._used], self._momentum[self._used]]).cpu(),
            "biases": torch.stack([self._biases, self._mean, self._square]).cpu(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        device = self._kernels.device
        self._kernels[self._used], self._momentum[self._used] = state["kernels"].to(device)
        self._biases[:], self._mean[:], self._square[:] = state["biases"].to(device)
        self._publish()


def _flat(weights: dict[str, tuple[Tensor, Tensor]]) -> list[Tensor]:
    return [part for both in weights.values() for part in both]


def _orthogonal(matrices: Tensor) -> Tensor:
    """Brings each matrix's singular values near to 1."""
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-20)
    matrices = matrices.bfloat16() if matrices.is_cuda else matrices
    a, b, c = NEWTON_SCHULZ
    for _ in range(ITERATIONS):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), matrices, beta=a)
    return matrices
