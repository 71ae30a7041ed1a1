"""Recovers a camera's pose from one picture of a known room, by gradient descent on its rays."""

import torch
from torch import Tensor

import omnisweep.torch

DEVICE = "cuda" if "cuda:0" in omnisweep.devices() and torch.cuda.is_available() else "cpu"
FOCAL = torch.tensor([30.0, 30.0], device=DEVICE)
CENTRE = torch.tensor([31.5, 23.5], device=DEVICE)


def rotation_about(vector: Tensor) -> Tensor:
    identity = torch.eye(3, device=DEVICE)
    return torch.matrix_exp(torch.linalg.cross(identity, vector.expand(3, 3)))


def render(position: Tensor, turn: Tensor) -> Tensor:
    """The room is the cube [-1, 1]³, and its walls' colour varies smoothly."""
    rays = omnisweep.torch.rays(position, rotation_about(turn), FOCAL, CENTRE, shape=(48, 64))
    wall = rays.origins + rays.spans[..., 1:] * rays.directions
    return torch.sin(2 * wall + wall.roll(1, -1))


def recover() -> tuple[float, float]:
    """Returns the errors that are left, in degrees and metres."""
    true_position = torch.tensor([0.2, -0.1, -0.15], device=DEVICE)
    true_turn = torch.tensor([0.1, -0.25, 0.15], device=DEVICE)
    picture = render(true_position, true_turn)

    position = torch.zeros(3, device=DEVICE, requires_grad=True)
    turn = torch.zeros(3, device=DEVICE, requires_grad=True)
    optimiser = torch.optim.Adam([position, turn], lr=0.02)
    for _ in range(300):
        optimiser.zero_grad()
        (render(position, turn) - picture).square().mean().backward()
        optimiser.step()
    with torch.no_grad():
        degrees = torch.rad2deg((turn - true_turn).norm())
        return float(degrees), float((position - true_position).norm())


if __name__ == "__main__":
    degrees, metres = recover()
    print(f"From 18° and 0.27 m off to {degrees:.4f}° and {metres:.5f} m")
