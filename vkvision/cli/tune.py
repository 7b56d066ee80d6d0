"""``vkvision tune``."""

import argparse
import re
import statistics
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

import vkvision as vk
from vkvision.device.discovery import Device, current_device
from vkvision.device.tuning import Tuning
from vkvision.frontend.tracing import trace
from vkvision.frontend.trees import leaves_of
from vkvision.ops.cases import Load
from vkvision.ops.catalog import all_rows

_Choice = TypeVar("_Choice")
Workload = Callable[[vk.Tensor], Any]

_WORTHWHILE = 0.97  # of the default's time; anything closer may be noise
_ROUNDS = 3
_WARM_UP_SECONDS, _KEEP_WARM_SECONDS = 0.5, 0.005
_FORMS = (("uint8", 1), ("uint8", 3), ("uint8", 4), ("uint16", 1), ("float16", 1), ("float32", 1))


class _Observing(Tuning):
    """Notes every choice that operators are offered."""

    def __init__(self) -> None:
        super().__init__()
        self.offers: dict[str, list[str]] = {}  # by kind; the default first

    def choose(self, kind: str, default: _Choice, candidates: Callable[[], Iterable[_Choice]]) -> _Choice:
        self.offers[kind] = list(dict.fromkeys(map(repr, (default, *candidates()))))
        return default


def add_to(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    """Add the subcommand."""
    parser = add_parser("tune", help="find the fastest form of each kernel on this device, and keep it")
    parser.add_argument(
        "--only", type=_pattern, default="", metavar="REGEX", help="tune the kernels whose names match"
    )
    parser.add_argument("--side", type=int, help="of the test images (4096; 256 on a software device)")
    parser.add_argument("--reset", action="store_true", help="go back to the defaults")
    parser.set_defaults(command=_tune)


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text, re.IGNORECASE)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _workloads(side: int) -> Iterator[Workload]:
    """Yield the timed calls of the tables of cases that take one image, of any kind."""
    for row in all_rows().values():
        for load in row.loads:
            if load.inputs is Load._field_defaults["inputs"]:
                options = load.options(side, side) if callable(load.options) else load.options
                yield partial(row.function_in(vk), **options)


def _tune(arguments: argparse.Namespace) -> int:
    if arguments.reset and (arguments.only.pattern or arguments.side is not None):
        raise ValueError("--only and --side have no effect with --reset, which resets every kernel")
    device = current_device()
    if arguments.reset:
        device.tuning_file.unlink(missing_ok=True)
        device.capabilities = replace(device.capabilities, tuning=Tuning())
        print(f"{device.info.name} is back to the defaults")
        return 0

    side = (256 if device.capabilities.software else 4096) if arguments.side is None else arguments.side
    if side < 1:
        raise ValueError(f"--side must be at least 1, got {side}")
    usual, kept, done = device.capabilities, Tuning.load(device.tuning_file), set()
    kept.save(device.tuning_file)  # a cache that cannot be written is better found now
    print(f"Tuning {device.info.name} on {side}×{side} images")
    try:
        for dtype, channels in _FORMS:
            image = vk.upload(
                np.random.default_rng(0).integers(0, 256, (side, side, channels), np.uint8).astype(dtype)
            )
            for workload in _workloads(side):
                for kind, choices in _offers(device, workload, image).items():
                    if kind not in done and arguments.only.search(kind):
                        done.add(kind)
                        _tune_kind(device, kept, kind, choices, workload, image)
                        kept.save(device.tuning_file)
    finally:
        device.capabilities = replace(usual, tuning=kept)
    if not done:
        raise ValueError(f"no kernel's name matches {arguments.only.pattern!r}")
    print(f"Kept in {device.tuning_file}")
    return 0


def _offers(device: Device, workload: Workload, image: vk.Tensor) -> dict[str, list[str]]:
    observing = _Observing()
    with device.believing(tuning=observing), suppress(TypeError, ValueError):  # not all take every image
        trace(
            image._context, workload, (image,), {}, [image], [image]
        )  # describes the work, and builds nothing
    return observing.offers


def _tune_kind(
    device: Device, kept: Tuning, kind: str, choices: list[str], workload: Workload, image: vk.Tensor
) -> None:
    # Everything is built and checked before anything is timed, because the GPU slows down meanwhile.
    trials, expected = {}, None
    for choice in choices:
        capabilities = device.capabilities = replace(
            device.capabilities, tuning=Tuning({kind: choice}), background_builds=False
        )
        pipeline = vk.pipeline(workload)
        pixels = [np.asarray(part).tobytes() for part in leaves_of(pipeline(image))]
        if pixels == (expected := expected or pixels):
            trials[choice] = (capabilities, pipeline)
        else:
            print(f"{kind}: {choice} gives other pixels on this device, and is left out")

    times: dict[str, list[float]] = {choice: [] for choice in trials}
    warm_up = 0 if device.capabilities.software else _WARM_UP_SECONDS
    for _ in range(_ROUNDS):
        for choice, (device.capabilities, pipeline) in trials.items():
            times[choice].append(sum(step.seconds for step in pipeline._measure((image,), {}, warm_up).steps))
            warm_up = min(warm_up, _KEEP_WARM_SECONDS)
    medians = {choice: statistics.median(each) for choice, each in times.items()}
    best = min(medians, key=medians.__getitem__)
    default, seconds = medians[choices[0]], medians[best]
    if seconds < default * _WORTHWHILE:
        kept.winners[kind] = best
        print(f"{kind:<52}{default * 1e6:10.1f} µs ->{seconds * 1e6:10.1f} µs  {best}", flush=True)
    else:
        kept.winners.pop(kind, None)
        print(f"{kind:<52}{default * 1e6:10.1f} µs", flush=True)
