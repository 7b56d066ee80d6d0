"""Run the installed scipy's own tests of ndimage against vkvision.ndimage, and count the results by file.

Tests that never call it are left out, as are those that stop at something outside its scope. Floats are
compared to the precision of float32, and errors and warnings by their kinds and not their words. Further
arguments go to pytest.
"""

import functools
import os
import re
import sys
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import scipy.ndimage
from scipy._lib import _array_api

import vkvision.ndimage

_OUT_OF_SCOPE = re.compile("has no|complex numbers|more than three axes|do not fit int32")
_OUTCOMES = ("passed", "failed", "not implemented", "out of scope")
_LEAST_SHARE = 0.9
_DECIMALS, _ERROR = 4, 1e-5  # the second is relative to the largest of the expected values


class Tally:
    """A plugin for pytest."""

    def __init__(self) -> None:
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self._called = False

    def noting(self, function: Callable[..., Any], name: str) -> Callable[..., Any]:
        """Return the function, which notes that it is called and does not warn of float64."""

        @functools.wraps(function)
        def noted(*arguments: Any, **options: Any) -> Any:
            self._called = True
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", ".*float64")
                return function(*arguments, **options)

        noted.__name__ = name
        return noted

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, Any]:
        report = yield
        if call.when == "call" and self._called and not report.skipped:
            outcome = report.outcome
            if call.excinfo and call.excinfo.errisinstance(NotImplementedError):
                outcome = (
                    "out of scope" if _OUT_OF_SCOPE.search(str(call.excinfo.value)) else "not implemented"
                )
            self.counts[item.path.name][outcome] += 1
            report.outcome = (
                "passed" if outcome == "out of scope" else report.outcome
            )  # which keeps it off the list
        self._called = False
        return report


def _loosen() -> None:
    close, raises, warns = _array_api.xp_assert_close, pytest.raises, pytest.warns

    def nearly(
        actual: Any, desired: Any, *, rtol: float | None = None, atol: float = 0, **options: Any
    ) -> None:
        sizes = np.abs(np.asarray(desired))
        if sizes.dtype.kind == "f":
            atol = max(atol, _ERROR * sizes.max(where=np.isfinite(sizes), initial=0))
        close(actual, desired, rtol=rtol, atol=atol, **options)

    def fewer_decimals(compare: Callable[..., None]) -> Callable[..., None]:
        return lambda a, b, decimal=_DECIMALS, **options: compare(a, b, min(decimal, _DECIMALS), **options)

    def wordless(expect: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *arguments, match=None, **options: expect(*arguments, **options)

    names = ("assert_almost_equal", "assert_array_almost_equal")
    vars(_array_api).update(
        {name: fewer_decimals(getattr(_array_api, name)) for name in names}, xp_assert_close=nearly
    )
    vars(pytest).update(raises=wordless(raises), warns=wordless(warns))


def main() -> int:
    tally = Tally()
    for name in scipy.ndimage.__all__:
        ours = tally.noting(getattr(vkvision.ndimage, name), name)
        _array_api.xp_capabilities_table[ours] = _array_api.xp_capabilities_table[
            getattr(scipy.ndimage, name)
        ]
        setattr(scipy.ndimage, name, ours)
    _loosen()
    folder = Path(scipy.ndimage.__file__).parent
    settings = [
        "-c",
        os.devnull,
        "--rootdir",
        str(folder),
        "--confcutdir",
        str(folder.parent),
        "-p",
        "no:cacheprovider",
    ]
    pytest.main(
        [str(folder / "tests"), *settings, "-q", "--tb=no", "--disable-warnings", *sys.argv[1:]], [tally]
    )

    print(f"\n{'file':<24}{''.join(f'{outcome:>17}' for outcome in _OUTCOMES)}{'share':>8}")
    shares = []
    for name, counts in tally.counts.items():
        in_scope = counts.total() - counts["out of scope"]
        shares.append(counts["passed"] / in_scope if in_scope else 1)
        print(f"{name:<24}{''.join(f'{counts[outcome]:>17}' for outcome in _OUTCOMES)}{shares[-1]:>8.1%}")
    return 0 if min(shares, default=0) >= _LEAST_SHARE else 1


if __name__ == "__main__":
    sys.exit(main())
