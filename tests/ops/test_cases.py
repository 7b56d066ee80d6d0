"""Every operator has a row of cases, and each case gives the model's result in every way that it can run."""

import inspect

import dask.array
import numpy as np
import pytest

import vkvision as vk
import vkvision.dask
from support import ROOT, assert_same_results, capabilities, description_of
from vkvision import reference
from vkvision.cli.check import difference
from vkvision.device.discovery import current_device
from vkvision.frontend.operator import registry
from vkvision.frontend.trees import leaves_of
from vkvision.ops.catalog import FAMILIES, all_rows, rows_of

CASES = {f"{name}-{n}": (row, case) for name, row in all_rows().items() for n, case in enumerate(row.cases)}


def test_operators_models_and_rows_have_the_same_names_and_families():
    assert registry.keys() == set(reference.__all__) == all_rows().keys() - {"kernel"} <= set(vk.__all__)
    for family in FAMILIES:
        for name in (row.name for row in rows_of(family) if row.name in registry):
            assert getattr(vk, name).__module__.startswith(f"vkvision.ops.{family}.")
            assert getattr(reference, name).__module__.startswith(f"vkvision.reference._{family}")
            assert {*registry[name].images, *registry[name].image_lists} <= {
                *inspect.signature(getattr(vk, name)).parameters
            }
    for folder, others in (
        ("vkvision/ops", ()),
        ("tests/ops", ()),
        ("shaders", ("include", "ndimage", "runtime")),
    ):
        found = {
            path.parent.name
            for pattern in ("*/*.py", "*/*.comp", "*/*.glsl")
            for path in (ROOT / folder).glob(pattern)
        }
        assert found == {*FAMILIES, *others}


@pytest.mark.parametrize(("row", "case"), CASES.values(), ids=CASES)
def test_every_way_gives_the_model_s_result(guards, tile_counts, row, case):
    def function(image):
        return row.call(vk, case, image)

    steps = description_of(function, case.image.copy()).plan.steps
    pipeline, layout = vk.pipeline(function), getattr(case.image, "layout", None)
    ways = {
        "array": function(case.image.copy()),
        "Tensor": function(vk.upload(case.image)),
        "pipeline": [pipeline(vk.upload(image)) for image in (np.zeros_like(case.image), case.image)][1],
        "stream": list(pipeline.stream([case.image.copy()] * 2))[1],
    }
    if all(step.footprint.runs for step in steps):
        with capabilities(binding_bytes=case.tile_bytes, fast_shaders=True, matrices=False):
            ways["tiles"] = function(case.image.copy())
        assert max(tile_counts) > 1
    lazy = dask.array.from_array(np.asarray(case.image), chunks=[-(-side // 2) for side in case.image.shape])
    if any(step.footprint.reduction for step in steps):
        with pytest.raises(TypeError, match=r"whole images|tables and lists"):
            vkvision.dask.map(function, lazy, layout=layout)
    else:
        ways["Dask"] = dask.compute(vkvision.dask.map(function, lazy, layout=layout), scheduler="sync")

    expected = leaves_of(row.call(reference, case, case.image.copy()))
    for way, result in ways.items():
        for got, wanted in zip(leaves_of(result), expected, strict=True):
            assert not difference(np.asarray(got), np.asarray(wanted), case.float_error), way


@pytest.mark.parametrize(("row", "case"), CASES.values(), ids=CASES)
def test_the_portable_shaders_can_stand_in_for_the_fast_ones(row, case):
    """Floats too have the same bits."""
    with capabilities(fast_shaders=True):
        fast = row.call(vk, case, vk.upload(case.image))
        current_device().capabilities = current_device().capabilities.portable
        assert_same_results(row.call(vk, case, vk.upload(case.image)), fast)
