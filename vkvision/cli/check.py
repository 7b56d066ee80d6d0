"""``vkvision check``."""

import argparse
import hashlib
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import vkvision as vk
from vkvision.cli.check_cases import Case, all_cases
from vkvision.cli.options import FIGURES, POINT_LISTS, image_operators
from vkvision.device.capabilities import Capabilities
from vkvision.device.discovery import current_device
from vkvision.device.tuning import Tuning
from vkvision.frontend.trees import leaves_of
from vkvision.plan.types import COPYABLE_TYPES
from vkvision.runtime.context import current_context
from vkvision.runtime.host import host_image
from vkvision.runtime.views import bytes_spec, filled, strided

_ROW = "{:<23}{:<22}{:>6}  {:<8}{}"
_PORTABLE = {
    "tuning": Tuning(),
    "software": True,
    "fast_dot_product": False,
    "float16": False,
    "matrices": False,
}
_LINEAR = ("correlate", "convolve", "box", "gaussian", "sobel", "scharr")
_FILTERS = (*_LINEAR, "median", "erode", "dilate", "opening", "closing", "adaptive_threshold")
_WITH_FAST_PATHS = (*_FILTERS, "warp_affine", "gaussian_pyramid", "harris_response")


def _on_arrays(case: Case) -> Any:
    return case.call(case.image.copy())


def _on_a_view(case: Case) -> Any:
    view = vk.pad(vk.upload(case.image), (1, 0, 0, 1), border=case.options.get("border", "replicate"))[1:, 1:]
    return [np.asarray(result) for result in leaves_of(case.call(view))]


def _from_strides(case: Case) -> Any:
    """As another library's tensors come in: here with their axes in the opposite order."""
    context, spec = current_context(), host_image("image", case.image, COPYABLE_TYPES)[1]
    turned = np.asfortranarray(case.image)
    span = filled(context, turned.ravel("F").view(np.uint8), bytes_spec(turned.nbytes))
    return case.call(strided(span, 0, spec, turned.strides)).numpy()


def _replayed(case: Case) -> Any:
    def steps(image: Any) -> Any:
        results = leaves_of(case.call(vk.pad(image, 0, border=case.options.get("border", "replicate"))))
        return results if case.operator in FIGURES else [vk.pad(each, 0) for each in results]

    pipeline = vk.pipeline(steps)
    pipeline(np.zeros_like(case.image))
    return pipeline(case.image)


def _run_afresh(run: Callable[[Case], Any], case: Case) -> list[Any]:
    """Leave wrong pixels in the memory first, or a path that wrote nothing could pass on earlier results."""
    with current_device().believing(**_PORTABLE):
        run(case._replace(image=np.zeros_like(case.image)))
    return leaves_of(run(case))


class _Path(NamedTuple):
    """A way to the same results."""

    name: str
    beliefs: dict[str, Any]  # changes to the device's capabilities
    run: Callable[[Case], Any] = _on_arrays
    operators: tuple[str, ...] = ()  # those that it makes a difference to, if not all


def _paths(can: Capabilities) -> Iterator[_Path]:
    yield _Path("default", {})
    fast = _PORTABLE | {"software": False}
    yield _Path("portable shader", _PORTABLE, operators=_WITH_FAST_PATHS)
    yield _Path("fast shader", fast, operators=_WITH_FAST_PATHS)
    if can.dot_product:
        yield _Path("packed dot products", fast | {"fast_dot_product": True}, operators=_LINEAR)
    if can.float16:
        yield _Path("16-bit floats", fast | {"float16": True}, operators=("median",))
    if can.matrices:
        yield _Path("cooperative matrices", fast | {"matrices": True}, operators=_LINEAR)
    yield _Path("Tensor view", {}, _on_a_view)
    yield _Path("strided tensor", {}, _from_strides, ("pad",))
    yield _Path("pipeline", {}, _replayed)
    yield _Path("cut submissions", {"max_groups": (2, 3, 1), "max_work": 1 << 20})
    # With the same shaders on every device, so that the same room is enough.
    tiled = ("kernel", *(name for name in image_operators() if name not in POINT_LISTS))
    yield _Path("tiles", fast | {"binding_bytes": 64 << 10}, operators=tiled)


def add_to(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    """Add the subcommand."""
    summary = "compare every operator, on every path, with its model"
    add_parser("check", help=summary, description=summary).set_defaults(command=_check)


def _check(_: argparse.Namespace) -> int:
    device = current_device()
    print(f"{device.info.name}, driver {device.info.driver or 'unknown'}\n")
    print(_ROW.format("operator", "path", "cases", "result", "digest"))
    by_operator: dict[str, list[Case]] = {}
    for case in all_cases():
        by_operator.setdefault(case.operator, []).append(case)

    usual, failures = [], []
    for operator, cases in sorted(by_operator.items()):
        expected = [leaves_of(case.expected()) for case in cases]
        for path in _paths(device.capabilities):
            if path.operators and operator not in path.operators:
                continue
            with device.believing(**path.beliefs):
                results = [_run_afresh(path.run, case) for case in cases]
            wrong = [
                f"{operator}, {path.name}, {case.image.dtype} {case.image.shape}: {problem}"
                for case, got, wanted in zip(cases, results, expected, strict=True)
                for pair in zip(got, wanted, strict=True)
                if (problem := _difference(*pair, case.float_error))
            ]
            print(
                _ROW.format(operator, path.name, len(cases), "WRONG" if wrong else "ok", _digest(results)),
                flush=True,
            )
            failures += wrong
            usual += results if path.name == "default" else []

    print(f"\ndigest of the integer results: {_digest(usual)}")
    for failure in failures:
        print(f"vkvision: {failure}", file=sys.stderr)
    return 1 if failures else 0


def _difference(got: NDArray[Any], wanted: NDArray[Any], float_error: float | None) -> str | None:
    """Say how a result differs from the model's by more than docs/conventions.md allows."""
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
