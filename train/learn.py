"""Trains the repair network on generated pairs. The same command resumes a run that stopped."""

import argparse
import dataclasses
import json
import math
import pickle
import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import torch
from torch import Tensor

import omnisweep

from . import design, loss, validate
from .design import Inputs
from .network import Network, confidence
from .optimiser import Optimiser
from .pairs import Diet, Pool

WARM_UP = 200  # steps
COOL_DOWN = 0.7  # the share of the steps over which the rate falls to 0

LEAST_GUIDANCE = 0.05  # to which the guidance falls with it


@dataclasses.dataclass(frozen=True)
class Schedule:
    steps: int = 30_000
    rate: float = 0.004
    guidance: float = 0.12

    def at(self, step: int) -> tuple[float, float]:
        """The rate and the guidance."""
        warmth = min((self.steps - step) / (COOL_DOWN * self.steps), 1)
        rate = self.rate * min((step + 1) / WARM_UP, warmth)
        return rate, max(self.guidance * warmth, min(self.guidance, LEAST_GUIDANCE))


class Run:
    """A run's folder holds checkpoint.pt, weights.npz and log.jsonl."""

    def __init__(
        self, folder: Path, seed: int, widths: Sequence[int], diet: Diet, device: str
    ) -> None:
        self.folder, self.device, self.step = folder, device, 0
        self.settings = {"seed": seed, "widths": list(widths), **dataclasses.asdict(diet)}
        self.table = design.layers(widths)
        dtype = torch.bfloat16 if device == "cuda" else torch.float32
        self.optimiser = Optimiser(self.table, seed, device, dtype)
        if (folder / "checkpoint.pt").exists():
            self._resume(folder / "checkpoint.pt")
        folder.mkdir(parents=True, exist_ok=True)
        self.pool = Pool(seed, diet, device)
        self._network = Network(self.table, self.optimiser.weights)
        self._rate, self._guidance = (torch.zeros((), device=device) for _ in range(2))
        self._sums = torch.zeros(loss.PARTS, device=device)

    def _resume(self, path: Path) -> None:
        try:
            saved = torch.load(path, weights_only=True)
            earlier, self.step, state = saved["settings"], saved["step"], saved["optimiser"]
        except (RuntimeError, pickle.UnpicklingError, EOFError, LookupError, OSError) as error:
            raise ValueError(f"{path} is damaged, or is no checkpoint") from error
        for name, value in self.settings.items():
            if earlier[name] != value:
                raise ValueError(f"{path} was trained with {name} {earlier[name]}, not {value}")
        self.optimiser.restore(state)

    def _learn(self) -> None:
        """A CUDA graph keeps only addresses, so all that this reads must belong to the run."""
        inputs, truth, weight = self.pool.batch.unpacked()
        parts = loss.losses(self._network(inputs), truth, weight)
        total = loss.total(parts, self._guidance)
        self.optimiser.step(torch.autograd.grad(total, self.optimiser.parameters), self._rate)
        self._sums.add_(parts.detach())

    def _captured(self) -> Callable[[], None]:
        """A step is thousands of short kernels, which only a CUDA graph launches fast enough."""
        state, graph = self.optimiser.state(), torch.cuda.CUDAGraph()
        torch.cuda.synchronize()
        with torch.backends.cudnn.flags(enabled=True, benchmark=True):
            with torch.cuda.stream(torch.cuda.Stream()):
                for _ in range(2):  # chooses the convolutions' kernels
                    self._learn()
            torch.cuda.synchronize()
            with torch.cuda.graph(graph):
                self._learn()
        self.optimiser.restore(state)
        self._sums.zero_()
        replay: Callable[[], None] = graph.replay
        return replay

    def repair(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        """What the integer reference gives with today's weights."""
        # cuDNN may choose a Fourier transform, which rounds.
        with torch.backends.cudnn.flags(enabled=False):
            network = Network(self.table, self.optimiser.quantised(torch.float64))
            outputs = network(Inputs._make(planes[:, None]))
        return outputs.disparities[0][0], confidence(outputs)[0]

    def train(
        self,
        schedule: Schedule,
        *,
        every: int,
        real: Sequence[validate.RealPair] = (),
        deadline: float = math.inf,
    ) -> None:
        """Goes on to the schedule's end, or until time.monotonic passes the deadline."""
        if self.step >= schedule.steps:
            return
        self.pool.load(self.step)
        advance = self._captured() if self.device == "cuda" else self._learn
        last, since, stops = self.step, time.monotonic(), False
        while not stops:
            self.pool.load(self.step)
            rate, guidance = schedule.at(self.step)
            self._rate.fill_(rate)
            self._guidance.fill_(guidance)
            advance()
            self.step += 1
            stops = self.step == schedule.steps or time.monotonic() > deadline
            if stops or self.step % every == 0:
                means = (self._sums / (self.step - last)).tolist()
                record = {
                    "step": self.step,
                    "rate": rate,
                    "guidance": guidance,
                    "seconds": round(time.monotonic() - since, 1),
                    "losses": [round(mean, 5) for mean in means],
                }
                self._save()
                self._report(record, real)
                self._sums.zero_()
                last, since = self.step, time.monotonic()

    def _replace(self, name: str, write: Callable[[BinaryIO], None]) -> None:
        partial = self.folder / f"{name}.partial"
        with partial.open("wb") as file:
            write(file)
        partial.replace(self.folder / name)

    def _save(self) -> None:
        arrays: dict[str, Any] = {
            f"{name}.{part}": array
            for name, weights in self.optimiser.exported().items()
            for part, array in weights._asdict().items()
        }
        self._replace("weights.npz", lambda file: np.savez(file, **arrays))
        saved = {"settings": self.settings, "step": self.step, "optimiser": self.optimiser.state()}
        self._replace("checkpoint.pt", lambda file: torch.save(saved, file))

    def _report(self, record: dict[str, Any], real: Sequence[validate.RealPair]) -> None:
        print(json.dumps(record), flush=True)
        if real:
            record |= validate.scores(real, self.repair)
            print(validate.table(record), flush=True)
        with (self.folder / "log.jsonl").open("a", encoding="utf-8") as log:
            print(json.dumps(record), file=log)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m train.learn",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("folder", type=Path, help="gets the checkpoint, the weights and the log")
    add("--steps", type=int, default=Schedule.steps, help="at which the run ends")
    add("--rate", type=float, default=Schedule.rate, help="of learning, at its highest")
    add("--guidance", type=float, default=Schedule.guidance, help="the choices' share of the loss")
    add("--minutes", type=float, default=math.inf, help="after which it saves and stops")
    add("--every", type=int, default=5000, help="so many steps it saves and validates")
    add("--validate", nargs="+", type=Path, default=[], metavar="PAIR_FOLDER", help="real pairs")
    add("--device", choices=["cpu", "cuda"], default="cpu", help="of everything")
    add = parser.add_argument_group("settings that a run keeps").add_argument
    add("--seed", type=int, default=0, help="of the scenes and the first weights")
    add("--widths", nargs="+", type=int, default=design.WIDTHS, help="each level's channels")
    for name, meaning in {
        "size": "a picture has about size² pixels",
        "height": "of a crop",
        "width": "of a crop",
        "crops": "in a batch",
        "pool": "scenes that are kept at once, in 20 bytes a pixel",
        "steps_per_scene": "after which a new scene replaces the oldest",
    }.items():
        add(f"--{name.replace('_', '-')}", type=int, default=getattr(Diet, name), help=meaning)
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    parser, start = _parser(), time.monotonic()
    options = parser.parse_args(arguments)
    # Blank and burnt-out pictures are part of the lesson.
    warnings.simplefilter("ignore", omnisweep.Note)
    try:
        for name in ("steps", "rate", "guidance", "minutes", "every"):
            if not getattr(options, name) > 0:
                raise ValueError(f"--{name} must be positive")
        if options.device == "cuda" and not torch.cuda.is_available():
            raise ValueError("PyTorch finds no GPU")
        diet = Diet(*(getattr(options, field.name) for field in dataclasses.fields(Diet)))
        real = [validate.read_pair(folder, options.device) for folder in options.validate]
        run = Run(options.folder, options.seed, options.widths, diet, options.device)
        print(
            f"Step {run.step} of {options.steps}. The weights have "
            f"{design.size_in_bytes(run.table):,} bytes, and a pixel takes "
            f"{design.multiply_adds(run.table):,.0f} multiply-adds.",
            flush=True,
        )
        run.train(
            Schedule(options.steps, options.rate, options.guidance),
            every=options.every,
            real=real,
            deadline=start + 60 * options.minutes,
        )
    except (ValueError, OSError) as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
