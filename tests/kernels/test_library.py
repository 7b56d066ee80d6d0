import re

import pytest

import vkvision as vk
from shader_options import DECLARED
from spirv_checks import disassembly, problems
from support import run_python
from vkvision.device.discovery import current_device
from vkvision.kernels import glslang
from vkvision.kernels.built_in import listed_shaders, options_of
from vkvision.kernels.sources import read_source
from vkvision.kernels.spirv import build_spirv

SHADER = """#version 450
#extension GL_GOOGLE_include_directive : require
#include "value.glsl"
layout(binding = 0) buffer Out { int result; };
void main() { result = VALUE + EXTRA; }
"""


@pytest.fixture
def shader(tmp_path, monkeypatch):
    monkeypatch.setenv("VKVISION_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "value.glsl").write_text("#define VALUE 1\n")
    (tmp_path / "own.comp").write_text(SHADER)
    return tmp_path / "own.comp"


def test_there_is_one_library_and_one_kernel_per_request():
    library = vk.KernelLibrary.get()
    assert library is vk.KernelLibrary.get() is vk.KernelLibrary()
    kernel = library.create_kernel("fill_border", ["DATA_TYPE_FP16", "FILL_IMAGE_BORDERS_CONSTANT"])
    options = {"FILL_IMAGE_BORDERS_CONSTANT": True, "DATA_TYPE_FP16": 1, "DATA_TYPE_FP32": False}
    assert library.create_kernel("Border/Fill_Border", options) is kernel
    assert kernel.name == "fill_border"
    assert (
        kernel.spirv
        != library.create_kernel("fill_border", {"DATA_TYPE_FP32", "FILL_IMAGE_BORDERS_CONSTANT"}).spirv
    )


def test_acls_spellings():
    create = vk.KernelLibrary.get().create_kernel
    kernel = create("fill_border", ["DATA_TYPE_FP16", "FILL_IMAGE_BORDERS_CONSTANT", "CHANNELS=3"])
    assert create("fill_image_borders_constant", {"#define DATA_TYPE_FP16", "#define CHANNELS 3"}) is kernel
    assert create("FILL_IMAGE_BORDERS_CONSTANT", ["-Ddata_type_fp16", "-D CHANNELS=3"]) is kernel
    assert create("fill_image_borders_replicate").spirv == create("fill_border").spirv


@pytest.mark.parametrize("name", listed_shaders())
def test_every_listed_shader_compiles_with_its_defaults_and_knows_its_options(name):
    kernel = vk.KernelLibrary.get().create_kernel(name)
    int64 = "int64" if current_device().capabilities.fast_int64 else None
    assert problems(kernel.spirv, "matrices" if name == "correlate_matrix" else None, int64) == []
    used = {option for axis in DECLARED[name].axes for options in axis for option in options}
    assert used - {"SEAMS"} - options_of(name).keys() == (
        {"MEDIAN", "PARTS"} if name == "rank_tiled" else set()
    )


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("../include/read", [], "built-in shader"),
        ("median_paired", [], "built-in shader"),
        *(
            ("fill_border", [text], "has no option .*; it has DATA_TYPE_FP16, .*CHANNELS=")
            for text in (
                "DATA_TYPE_F16",
                "DATA_TYPE=FP16",
                "FILL_IMAGE_BORDER_CONSTANT",
                "GRAD_X",
                "RESULT_TYPE_U8",
            )
        ),
        ("derivative", ["GRAD_X=0"], "takes no value"),
        ("derivative", ["CHANNELS=three"], "whole number"),
        ("derivative", {"VK_WORKGROUP_X": 1024}, "invocations"),
        ("correlate", ["RESULT_TYPE_U8", "RESULT_TYPE_S16"], "only one RESULT_TYPE"),
        ("fill_image_borders_constant", ["FILL_IMAGE_BORDERS_WRAP"], "only one FILL_IMAGE_BORDERS"),
        ("fill_border", ["DATA_TYPE_FP16", "DATA_TYPE_FP32"], "only one DATA_TYPE"),
        *(
            ("copy", [text], "build option")
            for text in (
                "A=1\n#error",
                "A=1\\",
                "A=/*",
                "A B",
                "1A",
                "",
                "A=1\r",
                "#define A 1\n#error",
                "#define A(x) x",
            )
        ),
    ],
)
def test_bad_requests(name, options, message):
    with pytest.raises(ValueError, match=message):
        vk.KernelLibrary.get().create_kernel(name, options)


def test_the_cache_knows_source_includes_options_and_compiler(shader, monkeypatch):
    built = {build_spirv(read_source(shader), ["EXTRA=1"]), build_spirv(read_source(shader), ["EXTRA=2"])}
    shader.with_name("value.glsl").write_text("#define VALUE 10\n")
    built.add(build_spirv(read_source(shader), ["EXTRA=1"]))
    shader.write_text(SHADER.replace("+", "-"))
    built.add(build_spirv(read_source(shader), ["EXTRA=1"]))
    assert len(built) == 4

    monkeypatch.setattr(glslang, "compile_glsl", lambda *_: glslang.Compiled(b"new", []))
    assert build_spirv(read_source(shader), ["EXTRA=1"]) in built
    monkeypatch.setattr(glslang, "version", lambda: "99")
    assert build_spirv(read_source(shader), ["EXTRA=1"]) == b"new"


def test_a_damaged_or_unwritable_cache_is_only_a_miss(shader, monkeypatch):
    spirv = build_spirv(read_source(shader), ["EXTRA=1"])
    (entry,) = (shader.parent / "cache" / "spirv").iterdir()
    for damaged in (b"", entry.read_bytes()[:-4], entry.read_bytes()[:-1] + b"?"):
        entry.write_bytes(damaged)
        assert build_spirv(read_source(shader), ["EXTRA=1"]) == spirv
    monkeypatch.setenv("VKVISION_CACHE_DIR", str(shader))  # a file: no folder can be made in it
    assert build_spirv(read_source(shader), ["EXTRA=1"]) == spirv


def test_with_a_warm_cache_nothing_is_compiled(tmp_path):
    code = """
        from vkvision.native import _native
        compile, compiled = _native.compile_glsl, []
        _native.compile_glsl = lambda *given: compiled.append(1) or compile(*given)
        vk.derivative(np.ones((2, 2), np.uint8))
        vk.wait_for_builds()
        print(bool(compiled))
    """
    assert [run_python(code, VKVISION_CACHE_DIR=str(tmp_path)).stdout for _ in range(2)] == [
        "True\n",
        "False\n",
    ]


def test_values_are_data(rng, log):
    """New sizes, coefficients, matrices and border values need no new pipeline."""

    def requests():
        image = vk.empty(rng.integers(1, 99, 2), "uint8")
        options = {"border": "constant", "border_value": rng.integers(256)}
        vk.correlate(image, rng.integers(1, 99, (3, 3)), divisor=rng.integers(2, 999), **options)
        vk.warp_affine(image, rng.random((2, 3)) / 2, **options)
        vk.pad(image, rng.integers(0, 9, 4), **options)
        return frozenset(map(str, log))

    assert len({requests() for _ in range(10)}) == 1


def test_a_shared_array_has_no_stride_although_a_block_has_one_as_long(tmp_path):
    (path := tmp_path / "same.comp").write_text(
        """#version 450
        layout(binding = 0) buffer Block { uvec4 given[8]; };
        shared uvec4 kept[8];
        void main() { uvec4 first = given[gl_LocalInvocationIndex]; kept[first.x] = first; }"""
    )
    text = disassembly(build_spirv(read_source(path), []))
    strided = {*re.findall(r"OpDecorate (%\w+) ArrayStride", text)}
    assert strided
    assert strided.isdisjoint(re.findall(r"OpTypePointer Workgroup (%\w+)", text))
