import itertools

import pytest

from compile_shaders import variants
from shader_options import Declared
from spirv_checks import problems
from vkvision.kernels.sources import read_source
from vkvision.kernels.spirv import build_spirv

HEAD = """#version 450
#extension GL_ARB_gpu_shader_int64 : enable
layout(binding = 0) buffer A { int a[]; };
"""
SIZED = "layout(local_size_x = 16, local_size_y = 8) in;\n"
FIVE_BUFFERS = "".join(f"layout(binding = {i}) buffer B{i} {{ int b{i}; }};" for i in range(1, 5))
TILE = "shared ivec4 s[gl_WorkGroupSize.x * gl_WorkGroupSize.y * {}]; void main() {{ a[0] = s[a[1]].x; }}"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (SIZED + TILE.format(8), None),
        (SIZED + TILE.format(9), "18432 bytes of shared memory"),
        (SIZED + "void main() { a[0] = a[1] % a[2]; }", "signed %"),
        (SIZED + "void main() { a[0] = int(int64_t(a[1]) * a[2] >> 40); }", "needs Int64"),
        (SIZED + FIVE_BUFFERS + "void main() { a[0] = b1 + b2 + b3 + b4; }", "5 storage bindings"),
        (
            SIZED + "layout(push_constant) uniform P { int p[33]; }; void main() { a[0] = p[1]; }",
            "132 bytes of push",
        ),
        (
            SIZED + "layout(binding = 4) uniform U { int u[1025]; }; void main() { a[0] = u[1]; }",
            "uniform block",
        ),
        ("layout(local_size_x = 256) in; void main() { a[0] = 1; }", "256 invocations"),
        ("layout(local_size_x_id = 0) in;" + TILE.format(1), "specialisation constant"),
        (SIZED + "void main() { a[0] = int(fma(float(a[1]), float(a[2]), 1.0)); }", None),
    ],
)
def test_the_floor(tmp_path, body, expected):
    (tmp_path / "own.comp").write_text(HEAD + body)
    found = problems(build_spirv(read_source(tmp_path / "own.comp"), ()))
    assert [expected in problem for problem in found] == ([True] if expected else [])


def test_invalid_spirv(tmp_path):
    (tmp_path / "own.comp").write_text(HEAD + SIZED + "void main() {}")
    assert problems(build_spirv(read_source(tmp_path / "own.comp"), ())[:-4])[0].startswith("spirv-val")


def test_variants_cover_every_allowed_pair():
    axes = [[{name: value} for value in range(4)] for name in "abcd"]
    chosen = list(variants(Declared(axes, lambda options: options["a"] != options["b"])))
    assert len(chosen) < 25
    for first, second in itertools.combinations("abcd", 2):
        assert len({(options[first], options[second]) for options in chosen}) == (12 if second == "b" else 16)
