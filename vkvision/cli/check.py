"""``vkvision check``."""

import argparse
import hashlib
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

import vkvision as vk
from vkvision import reference
from vkvision.cli.report import write_report
from vkvision.device.capabilities import Capabilities
from vkvision.device.discovery import current_device
from vkvision.device.tuning import Tuning
from vkvision.frontend.description import describe
from vkvision.frontend.operator import registry
from vkvision.frontend.tracing import trace
from vkvision.frontend.trees import leaves_of
from vkvision.ops.cases import Case, Row
from vkvision.ops.catalog import all_rows
from vkvision.plan.launch import KernelKey
from vkvision.plan.steps import Plan
from vkvision.plan.types import COPYABLE_TYPES
from vkvision.runtime.context import current_context
from vkvision.runtime.host import host_image
from vkvision.runtime.views import bytes_spec, filled, strided
from vkvision.tiles.images import is_divisible

_ROW = "{:<23}{:<22}{:>6}  {:<8}{}"
_PORTABLE = {
    "tuning": Tuning(),
    "software": True,
    "fast_shaders": False,
    "fast_dot_product": False,
    "signed_dot_product": False,
    "fast_multiply": True,
    "float16": False,
    "matrices": False,
}
_FAST = _PORTABLE | {"software": False, "fast_shaders": True}


def _on_arrays(row: Row, case: Case) -> Any:
    return row.call(vk, case, case.image.copy())


def _in_tiles(row: Row, case: Case) -> Any:
    with current_device().believing(binding_bytes=case.tile_bytes):
        return _on_arrays(row, case)


def _on_a_view(row: Row, case: Case) -> Any:
    image = vk.upload(case.image)
    sides = (1, 0, 0, 1) + (1, 0) * ("d" in image.layout)
    parent = vk.pad(image, sides, border=case.options.get("border", "replicate"))
    view = parent[tuple(slice(int(axis in "dhw"), None) for axis in parent.layout)]
    return row.call(vk, case, view)


def _from_strides(row: Row, case: Case) -> Any:
    """As another library's tensors come in: here with their axes in the opposite order."""
    context, spec = current_context(), host_image("image", case.image, COPYABLE_TYPES)[1]
    turned = np.asfortranarray(case.image)
    span = filled(context, turned.ravel("F").view(np.uint8), bytes_spec(turned.nbytes))
    return row.call(vk, case, strided(span, 0, spec, turned.strides))


def _to_strides(row: Row, case: Case) -> Any:
    result = row.call(vk, case, vk.upload(case.image))
    mirror = vk.empty(result.shape, result.dtype, layout=result.layout)[..., ::-1]
    mirror[...] = result
    return mirror


def _replayed(row: Row, case: Case) -> Any:
    def steps(image: Any) -> Any:
        results = leaves_of(
            row.call(vk, case, vk.pad(image, 0, border=case.options.get("border", "replicate")))
        )
        if _returns(row) != "images":
            return results
        return [each if "x" in each.layout else vk.pad(each, 0) for each in results]

    pipeline = vk.pipeline(steps)
    pipeline(np.zeros_like(case.image))
    return pipeline(case.image)


def _returns(row: Row) -> str:
    return registry[row.name].returns if row.name in registry else "images"


def _run_afresh(run: Callable[[Row, Case], Any], row: Row, case: Case) -> list[Any]:
    """Leave wrong pixels in the memory first, or a path that wrote nothing could pass on earlier results."""
    with current_device().believing(**_PORTABLE):
        run(row, case._replace(image=np.zeros_like(case.image)))
    return [np.asarray(result) for result in leaves_of(run(row, case))]


class _Path(NamedTuple):
    """A way to the same results."""

    name: str
    beliefs: dict[str, Any]  # changes to the device's capabilities
    run: Callable[[Row, Case], Any] = _on_arrays


def plan_of(function: Callable[..., Any], images: list[Any], can: Capabilities) -> Plan:
    """Return what a function of arrays does on a device, without running it."""
    description = describe(trace(None, function, images, {}, images, images), can, images)
    assert description
    return description.plan


def can_run_in_tiles(row: Row) -> bool:
    """Tell whether all of an operator's cases can."""
    return all(map(is_divisible, _plans(row, _PORTABLE)))


def _plans(row: Row, beliefs: dict[str, Any]) -> list[Plan]:
    can = replace(current_device().capabilities, **beliefs)
    return [plan_of(partial(row.call, vk, case), [case.image.copy()], can) for case in row.cases]


def _kernels(row: Row, beliefs: dict[str, Any]) -> list[list[KernelKey]]:
    return [plan.kernels() for plan in _plans(row, beliefs)]


def _paths(row: Row, can: Capabilities) -> Iterator[_Path]:
    yield _Path("default", {})
    if (fast := _kernels(row, _FAST)) != _kernels(row, _PORTABLE):
        yield _Path("portable shader", _PORTABLE)
        yield _Path("fast shader", _FAST)
    dots = {"fast_dot_product": True}
    for name, offered, beliefs in (
        ("sums in floats", True, {"fast_multiply": False}),
        ("packed dot products", can.dot_product, dots),
        ("signed dot products", can.dot_product, dots | {"signed_dot_product": True}),
        ("16-bit floats", can.float16 and can.packed_halves, {"float16": True}),
        ("cooperative matrices", can.matrices, {"matrices": True}),
    ):
        if offered and _kernels(row, _FAST | beliefs) != fast:
            yield _Path(name, _FAST | beliefs)
    yield _Path("Tensor view", {}, _on_a_view)
    if row.name == "pad":  # which takes every type
        yield _Path("strided tensor", {}, _from_strides)
        yield _Path("assignment", {}, _to_strides)
    yield _Path("pipeline", {}, _replayed)
    yield _Path("cut submissions", {"max_groups": (2, 3, 1), "max_work": 1 << 20})
    if can_run_in_tiles(row):
        # With the same shaders on every device, so that the same room is enough.
        yield _Path("tiles", _FAST, _in_tiles)


class Outcome(NamedTuple):
    """Of one operator on one path."""

    operator: str
    path: str
    cases: int
    digest: str
    seconds: float
    wrong: list[str]


def trials_of(row: Row) -> Iterator[tuple[str, Callable[[], tuple[Outcome, list[Any]]]]]:
    """Yield the name of each path, and what runs an operator's cases on it and returns their results too."""
    device, cases = current_device(), row.cases
    expected = [leaves_of(row.call(reference, case, case.image.copy())) for case in cases]

    def trial(path: _Path) -> tuple[Outcome, list[Any]]:
        start = time.perf_counter()
        with device.believing(background_builds=False, **path.beliefs):
            results = [_run_afresh(path.run, row, case) for case in cases]
        wrong = [
            f"{row.name}, {path.name}, {case.image.dtype} {case.image.shape}: {problem}"
            for case, got, wanted in zip(cases, results, expected, strict=True)
            for pair in zip(got, wanted, strict=True)
            if (problem := difference(*pair, case.float_error))
        ]
        seconds = round(time.perf_counter() - start, 3)
        return Outcome(row.name, path.name, len(cases), _digest(results), seconds, wrong), results

    return ((path.name, partial(trial, path)) for path in _paths(row, device.capabilities))


def add_to(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    """Add the subcommand."""
    summary = "compare every operator, on every path, with its model"
    parser = add_parser("check", help=summary, description=summary)
    parser.add_argument(
        "--report",
        nargs="?",
        const=Path("vkvision-report.json"),
        type=Path,
        metavar="FILE",
        help="also write the device, the results and a few timings as JSON, by default to %(const)s",
    )
    parser.set_defaults(command=_check)


def _check(arguments: argparse.Namespace) -> int:
    device = current_device()
    print(f"{device.info.name}, driver {device.info.driver or 'unknown'}\n")
    print(_ROW.format("operator", "path", "cases", "result", "digest"), flush=True)
    usual, outcomes = [], list[Outcome]()

    def report(**state: Any) -> None:
        if arguments.report:
            write_report(arguments.report, [outcome._asdict() for outcome in outcomes], **state)

    with tqdm(sorted(all_rows().items()), unit="operator", leave=False, disable=None) as progress:
        for operator, row in progress:
            for name, trial in trials_of(row):
                progress.set_postfix_str(doing := f"{operator}, {name}")
                report(stopped_at=doing)  # a driver may crash or hang
                outcome, results = trial()
                outcomes.append(outcome)
                verdict = "WRONG" if outcome.wrong else "ok"
                with tqdm.external_write_mode():
                    print(_ROW.format(*outcome[:3], verdict, outcome.digest), flush=True)
                usual += results if name == "default" else []

    print(f"\ndigest of the integer results: {_digest(usual)}")
    failures = [failure for outcome in outcomes for failure in outcome.wrong]
    for failure in failures:
        print(f"vkvision: {failure}", file=sys.stderr)
    report(digest=_digest(usual))
    return 1 if failures else 0


def difference(got: NDArray[Any], wanted: NDArray[Any], float_error: float | None) -> str | None:
    """Say how a result differs from the model's by more than docs/arithmetic.md allows."""
    if (got.dtype, got.shape) != (wanted.dtype, wanted.shape):
        return f"got {got.dtype} {got.shape}, not {wanted.dtype} {wanted.shape}"
    if wanted.dtype.kind == "f" and float_error is not None:
        step = np.finfo(wanted.dtype)
        wrong = ~np.isclose(got.astype(float), wanted, float(step.eps), float_error + float(step.tiny))
    else:
        wrong = got != wanted
    if not wrong.any():
        return None
    first = tuple(np.argwhere(wrong)[0].tolist())
    return f"{wrong.sum()} wrong; at {first} it is {got[first]}, not {wanted[first]}"


def _digest(results: list[Any]) -> str:
    digest = hashlib.sha256()
    for image in leaves_of(results):
        if image.dtype.kind != "f":
            digest.update(image.astype(image.dtype.newbyteorder("<")).tobytes())
    return digest.hexdigest()[:16]
