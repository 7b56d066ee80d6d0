import pickle

import dask.array
import numpy as np
import pytest

import vkvision as vk
import vkvision.dask
from support import (
    BORDERS,
    FORMS,
    PIXEL_TYPES,
    SIZES,
    assert_matches,
    assert_same_bits,
    capabilities,
    every_pair,
    noise,
    noise_image,
)
from vkvision import reference
from vkvision.device.discovery import current_device
from vkvision.ops.user.source import _our_names

pytestmark = pytest.mark.usefixtures("guards")

TAPS = """
#include "vkvision.glsl"
vec4 pixel(ivec2 at) { return (src(at + ivec2(-2, 1)) - 2 * src(at + ivec2(1, 0))) * gain; }
"""
TAPS_KERNEL = np.zeros((5, 5))
TAPS_KERNEL[3, 0], TAPS_KERNEL[2, 3] = 1, -2
IMAGE = np.array([[10, 20, 30]], np.uint8)


@pytest.mark.parametrize(("dtype", "border", "form"), every_pair(PIXEL_TYPES, BORDERS, FORMS))
def test_types_channels_and_borders_are_handled(rng, dtype, border, form):
    operator = vk.kernel(TAPS, params=["gain"], radius=2)
    for size in SIZES:
        image = noise_image(rng, size, dtype, form)
        options = {"border": border, "border_value": noise(rng, form[1], dtype)}
        expected = reference.correlate(image, -TAPS_KERNEL, divisor=2, **options)
        assert_matches(operator(image, gain=-0.5, **options), expected, 1e-4)


def test_several_inputs_of_other_types_and_typed_parameters(rng):
    source = "vec4 pixel(ivec2 at) { return (color(at) * tint + extra(at + offset)) * mask(at) + count; }"
    operator = vk.kernel(
        source,
        inputs=("color", "mask", "extra"),
        params=("vec4 tint", "ivec2 offset", "int count"),
        radius=1,
        dtype="int32",
    )
    color, extra, mask = (
        noise(rng, (7, 9, 4), "uint8"),
        noise(rng, (7, 9, 4), "int16"),
        rng.integers(0, 3, (7, 9)).astype("f2"),
    )
    got = operator(
        color, vk.upload(mask), extra=extra, tint=(1, 2, 3, 4), offset=(1, 0), count=-5, border="wrap"
    )
    expected = (color * np.arange(1, 5) + np.roll(extra, -1, 1)) * mask[..., None].astype(int) - 5
    assert_same_bits(got.numpy(), expected.astype(np.int32))


@pytest.mark.parametrize(
    ("source", "dtype", "expected"),
    [
        ("float pixel(ivec2 at) { return src(at).g / 4; }", None, [3, 5, 8]),
        (
            "int pixel(ivec2 at) { return 2147483647 - at.x * image_size().x; }",
            "int32",
            [2**31 - 1, 2**31 - 4, 2**31 - 7],
        ),
        ("ivec4 pixel(ivec2 at) { return ivec4(src(at)) * 20 - 300; }", None, [0, 100, 255]),
        ("ivec4 pixel(ivec2 at) { return -ivec4(src(at)); }", "float16", [-10, -20, -30]),
    ],
)
def test_what_pixel_may_return(source, dtype, expected):
    assert vk.kernel(source, dtype=dtype)(IMAGE).tolist() == [expected]


def test_out_the_valid_region_and_pipelines(rng):
    operator, traces = vk.kernel(TAPS, params="gain", radius=2), []

    @vk.pipeline
    def twice(frame, gain):
        traces.append(1)
        return operator(operator(frame, gain=gain, border="undefined"), gain=1, border="undefined")

    for gain in (0.25, -0.5):
        tensor = vk.upload(noise(rng, (12, 15), "int16"))
        got = twice(tensor, np.array(gain))
        operator(operator(tensor, gain=gain, out=tensor), gain=1, out=tensor)
        assert_same_bits(got.numpy(), tensor.numpy())
        assert got.valid_region == (4, 4, 7, 4)
    assert len(traces) == 1


def test_the_source_may_use_any_name_that_the_shader_around_it_does():
    names = sorted(
        name for name in frozenset.union(*_our_names()) - {"store", "RUN"} if not name.startswith("vk_")
    )
    source = "\r\n".join(f"float {name}() {{ return 1.0; }}" for name in names)
    calls = " + ".join(f"{name}()" for name in names)
    source += f"\r\nvec4 pixel(ivec2 at) {{ return store(at) * RUN + {calls}; }}"
    got = vk.kernel("\ufeff" + source, inputs=["store"], params=["RUN"])(IMAGE, RUN=2)
    assert_same_bits(got, IMAGE * 2 + len(names))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            "\n// é\nvec4 pixel(ivec2 at) {\n  return src(at) * store;\n}",
            r"line 4: 'store' : undeclared.*\n +return src",
        ),
        ('#include "vkvision.glsl"\nvec4 pixel(ivec2 at) { return src(at) }', "line 2: .*syntax error"),
        ('#include "absent.glsl"', "line 1: .*absent.glsl"),
        ("vec4 pixel(ivec2 at) {\n  return src(at);", "after line 2, the last"),
        ("vec4 shade(ivec2 at) { return src(at); }", r"must define pixel\(ivec2 at\)"),
        ("vec3 pixel(ivec2 at) { return src(at).rgb; }", "returning a float, an int, a vec4 or an ivec4"),
    ],
)
def test_a_compile_error_points_at_the_user_s_line(source, message):
    with pytest.raises(ValueError, match=message):
        vk.kernel(source)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"params": ["x; void main() {} float y"]}, ValueError, "a parameter is a name"),
        ({"inputs": ["a\n#error"]}, ValueError, "distinct names"),
        ({"params": ["src"]}, ValueError, "distinct names"),
        ({"params": ["border"]}, ValueError, "distinct names"),
        ({"params": ["lambda"]}, ValueError, "distinct names"),
        ({"params": ["uniform"]}, ValueError, "one of GLSL's own"),
        ({"params": [3]}, TypeError, "sequence of names"),
        ({"inputs": []}, ValueError, "at least one"),
        ({"inputs": list("abcd")}, ValueError, "at most 3"),
        ({"radius": -1}, ValueError, "radius"),
        ({"radius": 0.5}, TypeError, "radius"),
        ({"dtype": "float64"}, TypeError, "dtype"),
        ({"channels": 5}, ValueError, "channels must be from 1 to 4"),
        ({"channels": 1.0}, TypeError, "channels must be an int"),
        ({"shape": (0, 3)}, ValueError, "shape must be"),
        ({"shape": 3}, TypeError, "shape must be"),
        ({"name": 3}, TypeError, "name must be a str"),
        ({"name": "a\nb"}, ValueError, "name must be one line"),
    ],
)
def test_bad_definitions(options, error, message):
    with pytest.raises(error, match=message):
        vk.kernel("float pixel(ivec2 at) { return 0.0; }", **options)


def test_bad_calls():
    def zeros(images, channels):
        return vk.as_layout(np.zeros((images, 2, 2, channels), np.uint8), "nhwc")

    operator = vk.kernel("float pixel(ivec2 at) { return n; }", inputs=("a", "b"), params=["int n"])
    for error, message, call in (
        (TypeError, "missing .*'n'", lambda: operator(IMAGE, IMAGE)),
        (TypeError, "unexpected .*'m'", lambda: operator(IMAGE, IMAGE, n=1, m=2)),
        (TypeError, "b must be one of", lambda: operator(IMAGE, IMAGE / 2, n=1)),
        (ValueError, "a must be one image, or a batch of 3", lambda: operator(zeros(2, 1), zeros(3, 1), n=1)),
        (ValueError, "b must have one channel or 5", lambda: operator(zeros(1, 5), zeros(1, 3), n=1)),
        (ValueError, "b must have at most 4 channels", lambda: operator(IMAGE, zeros(1, 5), n=1)),
        (ValueError, "n must be 1 number", lambda: operator(IMAGE, IMAGE, n=(1, 2))),
        (ValueError, "n must be finite and fit", lambda: operator(IMAGE, IMAGE, n=1.5)),
    ):
        with pytest.raises(error, match=message):
            call()


@pytest.mark.parametrize(
    ("declaration", "value", "message"),
    [
        ("layout(binding = 2) uniform sampler2D tex;", "texelFetch(tex, at, 0).x", "got tex;"),
        ("layout(binding = 9, r32f) uniform image2D own;", "imageLoad(own, at).x", "got own;"),
        ("layout(binding = 0) buffer Data { float data[]; };", "data[1 << 28]", "got Data;"),
        ("layout(set = 3, binding = 4) uniform Own { float x; } p;", "p.x", "got p;"),
        ("shared float tile[1 << 24];", "tile[at.x]", "got tile;"),
        (
            "#extension GL_EXT_buffer_reference_uvec2 : require\n"
            "#extension GL_EXT_buffer_reference : require\n"
            "layout(buffer_reference) buffer Far { float x; };",
            "Far(uvec2(at)).x",
            "got a buffer_reference",
        ),
        ("layout(push_constant) uniform Own { float x; };", "x", "push_constant"),
        ("struct S { mat4 m[300]; }; S all[99];", "all[at.x].m[at.y][0].x", "may take 131072 bytes"),
        ("layout(constant_id = 7) const int N = 1 << 26; float all[N];", "all[at.x]", "plain constants"),
    ],
)
def test_a_source_cannot_declare_resources(declaration, value, message):
    with pytest.raises(ValueError, match=message):
        vk.kernel(f"{declaration}\nfloat pixel(ivec2 at) {{ return {value}; }}")


def test_a_source_is_the_same_whatever_the_call():
    source = """
        #if defined(FILL_IMAGE_BORDERS_WRAP) || defined(RESULT_TYPE_FP32) || INPUT0_TYPE > 8
        #error it sees our options
        #endif
        float pixel(ivec2 at) { return 1; }
    """
    assert vk.kernel(source)(IMAGE.astype(np.float32), border="wrap").tolist() == [[1, 1, 1]]


def test_an_array_of_its_own():
    source = """float pixel(ivec2 at) {
        float all[2048];
        all[at.x * 999] = at.x, all[int(src(at).x)] = 7;
        return all[at.x * 999] + all[at.x * 10 + 10];
    }"""
    assert vk.kernel(source)(IMAGE).tolist() == [[7, 8, 9]]


@pytest.mark.parametrize("mark", "\x0b\x0c\x1c\x1d\x1e\x85\u2028\u2029")
def test_only_a_line_break_ends_a_comment(mark):
    source = (
        f"vec4 pixel(ivec2 at) {{ vec4 v = src(at); // was:{mark} v += 100;\r v += 1; // \r\n\f return v; }}"
    )
    assert_same_bits(vk.kernel(source)(IMAGE), IMAGE + 1)
    with pytest.raises(ValueError, match="line 2: 'w'"):
        vk.kernel(f"// {mark}\nfloat pixel(ivec2 at) {{ return w; }}")


COUNT = """int pixel(ivec2 at) {
    float sum = 0;
    for (int i = 0; i < n; i++) sum += a(at).x * b(at).x * c(at).x;
    return int(sum);
}"""


@pytest.mark.parametrize("way", ["array", "Tensor", "pipeline", "stream", "tiles"])
def test_a_long_loop_is_right_or_an_error(way):
    """lavapipe before Mesa 25.0 ends an invocation's loops after 65535 turns."""
    operator = vk.kernel(COUNT, inputs=("a", "b", "c"), params=["int n"], dtype="int32")
    ones = np.ones((40, 16) if way == "tiles" else (1, 4), np.uint8)

    def steps(image, n):
        return operator(image, image, image, n=n)

    def count(n):
        if way in ("pipeline", "stream"):
            both = vk.pipeline(lambda image: vk.blend(steps(image, n), steps(image, n - 2), 0.5))
            return 1 + (both(ones) if way == "pipeline" else next(both.stream([ones])))
        with capabilities(**{"binding_bytes": 2048} if way == "tiles" else {}):
            return np.asarray(steps(vk.upload(ones) if way == "Tensor" else ones, n))

    assert (count(10_000) == 10_000).all()
    try:
        outcome = set(count(70_000).flat)
    except vk.DeviceError as error:
        outcome = "ended a kernel's loops early" in str(error) and current_device().capabilities.software
    assert outcome in ({70_000}, True)
    assert (count(5) == 5).all()


def test_each_kernel_keeps_the_includes_that_it_was_made_with(tmp_path):
    (tmp_path / "outer.glsl").write_text('#include "gain.glsl"')
    kernels = []
    for gain in (2, 3):
        (tmp_path / "gain.glsl").write_text(f"const float GAIN = {gain};")
        include = f'#include "{tmp_path.as_posix()}/outer.glsl"\n'
        kernels.append(vk.kernel(include + "vec4 pixel(ivec2 at) { return GAIN * src(at); }"))
    (tmp_path / "gain.glsl").unlink()
    assert [each(np.float32([[1]])).item() for each in kernels] == [2, 3]


@pytest.mark.parametrize("kind", ["float64", "int64", "float16"])
def test_an_optional_feature_is_enabled_or_refused(kind):
    square = vk.kernel(
        f"#extension GL_EXT_shader_explicit_arithmetic_types_{kind} : require\n"
        f"float pixel(ivec2 at) {{ {kind}_t v = {kind}_t(src(at).x); return float(v * v); }}"
    )
    with capabilities(features=frozenset()), pytest.raises(ValueError, match=f"needs .*{kind}"):
        square(np.uint8([[3]]))
    if kind in current_device().capabilities.features:
        assert square(np.uint8([[3]])).item() == 9


def laid_out(pixels, layout):
    """Return (N, H, W, C) pixels in a layout, which may lack the axes of length 1."""
    dropped = "".join(axis for axis in "nhwc" if axis not in layout)
    moved = pixels.transpose(["nhwc".index(axis) for axis in layout + dropped])
    return vk.as_layout(moved.reshape(moved.shape[: len(layout)]), layout)


def assert_every_way(operator, images, expected, tile_counts, **options):
    """Compare a call, its tiles and its Dask blocks with what is expected."""
    whole = operator(*images, **options)
    assert vk.upload(whole).layout == expected.layout
    assert_same_bits(whole, expected)
    with capabilities(binding_bytes=6 << 10):
        assert_same_bits(operator(*images, **options), expected)
    assert tile_counts[-1] > 1
    first = dask.array.from_array(np.asarray(images[0]), [-(-side // 2) for side in images[0].shape])
    lazy = vkvision.dask.map(operator, first, *images[1:], layout=images[0].layout, **options)
    assert_same_bits(lazy.compute(scheduler="sync"), expected)


@pytest.mark.parametrize(
    ("layout", "count", "channels", "result"),
    [
        ("nhwc", 3, 1, "nhw"),
        ("nhwc", 2, 4, "nhwc"),
        ("nhw", 1, 3, "nhwc"),
        ("nchw", 3, 1, "nhw"),
        ("nchw", 4, 3, "nchw"),
        ("nchw", 2, 4, "nchw"),
    ],
)
def test_channels_keeps_the_first_components(rng, tile_counts, layout, count, channels, result):
    source = "vec4 pixel(ivec2 at) { return src(at + 1).yxwz + 1000 * image_index() + channel_count(); }"
    operator = vk.kernel(source, channels=channels, radius=1, dtype="int16")
    pixels, value = noise(rng, (3, 50, 70, count), "uint8"), np.arange(count) + 5
    shifted = np.broadcast_to(value, pixels.shape).copy()
    shifted[:, :-1, :-1] = pixels[:, 1:, 1:]
    seen = np.pad(shifted, [(0, 0)] * 3 + [(0, 4 - count)], "edge" if count == 1 else "constant")
    expected = seen[..., [1, 0, 3, 2][:channels]] + 1000 * np.arange(3).reshape(3, 1, 1, 1) + count
    images, edge = [laid_out(pixels, layout)], {"border": "constant", "border_value": value}
    assert_every_way(operator, images, laid_out(expected.astype(np.int16), result), tile_counts, **edge)


@pytest.mark.parametrize(
    ("first", "second", "result"),
    [
        (("nhwc", 2, 3), ("hw", 1, 1), "nhwc"),
        (("nhwc", 2, 3), ("chw", 1, 3), "nhwc"),
        (("nchw", 2, 3), ("hw", 1, 1), "nchw"),
        (("nchw", 2, 3), ("nhw", 2, 1), "nchw"),
        (("nchw", 2, 3), ("chw", 1, 3), "nchw"),
        (("nchw", 2, 3), ("nhwc", 2, 3), "nchw"),
        (("nhwc", 2, 5), ("nchw", 2, 5), "nhwc"),
        (("hwc", 1, 3), ("nhw", 2, 1), "nhwc"),
    ],
)
def test_inputs_broadcast(rng, tile_counts, first, second, result):
    source = "vec4 pixel(ivec2 at) { return a(at) - b(at + ivec2(1, 0)) + image_index(); }"
    operator = vk.kernel(source, inputs=("a", "b"), radius=1, dtype="int16")
    a, b = (noise(rng, (images, 50, 70, channels), "uint8") for _, images, channels in (first, second))
    expected = a.astype(np.int16) - np.roll(b, -1, 2) + np.arange(2, dtype=np.int16).reshape(2, 1, 1, 1)
    images = [laid_out(a, first[0]), laid_out(b, second[0])]
    assert_every_way(operator, images, laid_out(expected, result), tile_counts, border="wrap")


def test_a_stack_of_planes_goes_with_as_many_planes(rng):
    a, b = noise(rng, (2, 2, 3, 4, 5), "uint8")
    operator = vk.kernel("vec4 pixel(ivec2 at) { return max(a(at), b(at)); }", inputs=("a", "b"))
    got = operator(vk.as_layout(a, "nchw"), vk.as_layout(b.reshape(6, 4, 5), "nhw"))
    assert_same_bits(got, np.maximum(a, b))


def test_an_input_of_another_size_is_read_anywhere(rng, tile_counts):
    source = "vec4 pixel(ivec2 at) { return palette(ivec2(labels(at).x, input_size(1).y - 1)); }"
    operator = vk.kernel(source, inputs=("labels", "palette"), channels=3, dtype="uint8")
    labels, palette = rng.integers(-9, 40, (60, 70), np.int32), noise(rng, (2, 33, 3), "uint8")
    images, expected = [vk.as_layout(labels, "hw"), palette], vk.as_layout(palette[1][labels % 33], "hwc")
    assert_every_way(operator, images, expected, tile_counts, border="wrap")


def test_shape(rng, tile_counts):
    source = "vec4 pixel(ivec2 at) { return src(at * input_size(0) / image_size()); }"
    operator, image = vk.kernel(source, shape=[90, 100]), noise(rng, (9, 20, 3), "uint8")
    expected = vk.as_layout(image.repeat(10, 0).repeat(5, 1), "hwc")
    assert_every_way(operator, [vk.as_layout(image, "hwc")], expected, tile_counts)
    assert operator(vk.upload(image)).valid_region == (0, 0, 100, 90)
    assert operator(vk.upload(image), border="undefined").valid_region == (0, 0, 0, 0)


@pytest.mark.parametrize("value", ["src(at).x * -0.25", "int(src(at).x) * -256"])
def test_bool_in_and_out(value):
    source = f"{'int' if 'int' in value else 'float'} pixel(ivec2 at) {{ return {value}; }}"
    mask = np.array([[True, False, True]])
    assert_same_bits(vk.kernel(source)(mask), mask)
    assert_same_bits(vk.kernel(source, dtype=bool)(IMAGE - 20), mask)


@pytest.mark.parametrize(
    ("head", "value", "params"),
    [
        ("int image_index() { return 7; }", "image_index()", {}),
        ("float input_size(float n) { return n + 7; }", "input_size(0)", {}),
        ("const int channel_count = 7;", "channel_count + image_index()", {}),
        ("#ifndef input_size\n#define input_size 6\n#endif", "input_size + channel_count()", {}),
        ('#include "vkvision.glsl"', "image_index + input_size(0).x", {"image_index": 4}),
        ("const int int64_t = 7;", "int64_t", {}),
    ],
)
def test_a_kernel_s_own_names_come_before_the_functions(head, value, params):
    operator = vk.kernel(f"{head}\nfloat pixel(ivec2 at) {{ return {value}; }}", params=list(params))
    assert operator(IMAGE, **params).tolist() == [[7, 7, 7]]


def test_a_pickle_keeps_every_argument_and_a_profile_shows_the_name():
    source = "vec4 pixel(ivec2 at) { return src(at) * vec4(1, 2, 3, 4); }"
    made = vk.kernel(source, channels=2, shape=(1, 2), name="tint */ #2", dtype="int16")
    operator = pickle.loads(pickle.dumps(made))
    assert_same_bits(operator(IMAGE), np.int16([[[10, 20], [20, 40]]]))
    assert [step.name for step in vk.pipeline(operator).profile(vk.upload(IMAGE)).steps] == ["tint */ #2"]
