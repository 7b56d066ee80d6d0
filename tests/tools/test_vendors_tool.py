"""What `tools/run vendors` fails on."""

from pathlib import Path

import pytest

from vendors.__main__ import Gpu, faults_in, metal_faults
from vendors.pipelines import everyday_kernels
from vkvision.device.capabilities import GUARANTEED
from vkvision.ops.catalog import all_rows

GPU = Gpu("any", Path(), {}, known_spills=("old",), budgets={("window", "ALU"): 100})
WINDOW = {"name": "window", "statistics": {"Spills": 0, "ALU": 100}}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ({"name": "old", "statistics": {"Spills": 3}}, None),
        ({"name": "new", "statistics": {"Spills": 3}}, "new spills"),
        ({"name": "new", "statistics": {"Renamed": 3}}, "does not say"),
        ({"name": "new", "error": "no registers"}, "no registers"),
        ({"name": "window", "statistics": {"Spills": 0, "ALU": 101}}, "may be 100"),
    ],
)
def test_a_build_error_a_new_spill_and_a_cost_are_faults(line, expected):
    assert [expected in fault for fault in faults_in(GPU, [WINDOW, line])] == [True] * bool(expected)


def test_so_is_what_metal_refuses():
    lines = ["constant uint _7_tmp [[function_constant(0)]];", "uint rank(uint number)", "int ranked = 0;"]
    assert metal_faults("\n".join(lines)) == lines[:2]


def test_the_pipelines_come_from_the_operators_cases():
    """An operator is missing only if an earlier one has all of its kernels."""
    operators = {name.split()[0] for name, _ in everyday_kernels(GUARANTEED)}
    assert len(all_rows().keys() - operators) < 8
