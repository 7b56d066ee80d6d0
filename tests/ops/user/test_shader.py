"""Users' whole compute shaders."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import vkvision as vk
from support import assert_same_bits, capabilities, counted, noise
from vkvision.device.discovery import current_device

HISTOGRAM = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Image { uint image[]; };
layout(binding = 1) buffer Bins { uint bins[]; };
layout(binding = 2) buffer Peak { uint peak; };
layout(push_constant) uniform Values { uint words; int shift; };
shared uint counts[BINS];
void main() {
    uint own = gl_LocalInvocationIndex;
    if (own < BINS) counts[own] = 0;
    barrier();
    for (uint i = gl_GlobalInvocationID.x; i < 4 * words; i += 64 * gl_NumWorkGroups.x) {
        uint value = image[i / 4] >> 8 * (i % 4) & 255;
        atomicAdd(counts[value >> shift], 1);
        atomicMax(peak, value);
    }
    barrier();
    if (own < BINS) atomicAdd(bins[own], counts[own]);
}"""
OUTPUTS = [((16,), "uint32"), ((1,), "uint32")]


def source(main, head="", bindings=("uint x[]", "uint y[]"), workgroup="local_size_x = 1"):
    blocks = [f"layout(binding = {n}) buffer B{n} {{ {each}; }};" for n, each in enumerate(bindings)]
    return "\n".join(
        ["#version 450", head, f"layout({workgroup}) in;", *blocks, f"void main() {{ {main}; }}"]
    )


def extension(*names):
    return "".join(f"#extension {name} : require\n" for name in names)


INVERT = vk.shader(source("for (int i = 0; i < x.length(); i++) y[i] = ~x[i]"))
ADD = vk.shader(source("for (int i = 0; i < x.length(); i++) y[i] += x[x.length() - 1 - i]"))
ONE = {"groups": 1, "outputs": [(1, "uint32")]}
WORD = np.uint32([5])


def inverted(array):
    return (~array.view(f"u{array.itemsize}")).view(array.dtype)


@pytest.mark.parametrize("place", [np.asarray, vk.upload])
def test_a_histogram(rng, guards, place):
    count, image = vk.shader(HISTOGRAM, defines={"BINS": 16}), rng.integers(0, 200, (36, 45), np.uint8)
    given = place(image)
    for shift in (4, 4, 5):
        bins, peak = count(given, words=image.size // 4, shift=shift, groups=3, outputs=OUTPUTS, fill=0)
        assert type(bins) is type(given)
        assert_same_bits(
            np.asarray(bins), np.bincount(image.ravel() >> shift, minlength=16).astype(np.uint32)
        )
        assert np.asarray(peak).tolist() == [image.max()]


@pytest.mark.parametrize("dtype", ["uint8", "int8", "float16", "int16", "uint32", "float32"])
@pytest.mark.parametrize(
    "shape",
    [(), (1,), (77,), (3, 5), (4, 16), (9, 1), (5, 7, 3), (3, 4, 5), (2, 3, 5, 2), (2, 1, 3, 2, 1, 2, 3, 2)],
)
def test_bindings_are_densely_packed(rng, guards, shape, dtype):
    array = noise(rng, (*shape, 2), dtype)[..., 0]
    flat = INVERT(array, groups=1, outputs=[(array.size, dtype)])
    assert_same_bits(flat, inverted(array.flatten()))
    tensor = INVERT(vk.upload(flat), groups=1, outputs=[(shape, dtype)])
    assert (tensor.shape, tensor.dtype) == (shape, dtype)
    assert tensor.numpy().tobytes() == array.tobytes()
    assert (
        INVERT(tensor, groups=1, out=np.zeros(shape, array.dtype.newbyteorder())).astype(dtype).tobytes()
        == flat.tobytes()
    )


@pytest.mark.parametrize("where", [np.s_[1:, :], np.s_[2:3, 3:9], np.s_[1:6, 16:32], np.s_[3:, 5:]])
def test_views(rng, guards, where):
    image, canvas = noise(rng, (2, 7, 48), "uint8")
    tensor = vk.upload(canvas)
    INVERT(vk.upload(image)[where], groups=1, out=tensor[where])
    canvas[where] = ~image[where]
    assert_same_bits(tensor.numpy(), canvas)


def test_results_keep_a_layout_and_feed_operators(rng):
    stack = vk.as_layout(noise(rng, (3, 6, 7), "uint8"), "nhw")
    for given in (stack, vk.upload(stack)):
        result = INVERT(given, groups=1, outputs=[(stack.shape, "uint8")])
        assert_same_bits(np.asarray(vk.bitwise_not(result)), stack)
    unlabeled = INVERT(vk.upload(np.ravel(stack)), groups=1, outputs=[(stack.shape, "uint8")])
    assert unlabeled.layout == "xxx"
    with pytest.raises(ValueError, match=r"image must have shape \(H, W\)"):
        vk.bitwise_not(unlabeled)
    with pytest.raises(ValueError, match="out must have the result's layout"):
        vk.bitwise_not(stack, out=unlabeled)


@pytest.mark.parametrize("wrap", [lambda function: function, vk.pipeline])
@pytest.mark.parametrize("place", [np.copy, vk.upload])
@pytest.mark.parametrize("shape", [(9,), (3, 3)])
def test_out_keeps_its_contents_and_may_be_an_input(guards, shape, place, wrap):
    ramp = np.arange(9, dtype=np.uint32).reshape(shape)
    add, total = wrap(lambda x, y, **more: ADD(x, groups=1, out=y, **more)), place(ramp)
    for expected in (8 + 0 * ramp, 16 - ramp):
        assert add(place(ramp), total) is total
        assert_same_bits(np.asarray(total), expected)
    assert (np.asarray(add(total, total)) == 24).all()
    assert (np.asarray(add(total, total, fill=1)) == 25).all()

    def twice(x):
        first = ADD(x, groups=1, outputs=[(shape, "uint32")], fill=0)
        return ADD(first, groups=1, out=first)

    assert (np.asarray(wrap(twice)(place(ramp))) == 8).all()


def test_fill_takes_each_outputs_type(guards):
    idle = vk.shader(source("", bindings=["uint a[]", "uint b[]", "uint c[]"]))
    outputs = [((3, 5), "int8"), (3, "float16"), ((), "uint32")]
    for fill in (7, (-3, np.inf, 2**32 - 1)):
        for result, value in zip(
            idle(groups=1, outputs=outputs, fill=fill), np.broadcast_to(fill, 3), strict=True
        ):
            assert (result == value).all()
    with pytest.raises(ValueError, match="fill must fit int8, got 200"):
        idle(groups=1, outputs=outputs, fill=200)


def test_push_constants_are_typed_by_reflection():
    head = """struct Inner { float gain; };
        layout(push_constant) uniform P { bool on; ivec3 v; Inner inner; float list[2]; mat3x2 m;
                                          layout(row_major) mat2 r; layout(offset = 112) uint big; } p;"""
    values = "int(p.on), p.v.z, p.inner.gain, p.list[1], "
    values += "(p.m * vec3(1, 10, 100)).y, (p.r * vec2(1, 10)).x, p.big >> 30"
    shader = vk.shader(source(f"y = float[]({values})", head, ["float y[7]"]))
    given = {"on": True, "v": (1, 2, -3), "gain": 2, "list": [0, 0.5], "big": 3 << 30}
    given |= {"m": [[1, 2, 3], [4, 5, 6]], "r": np.array([[1, 2], [3, 4]])}
    assert shader(groups=1, outputs=[(7, "float32")], **given).tolist() == [1, -3, 2, 0.5, 654, 21, 3]
    for name, value in (
        ("big", -1),
        ("big", 1.5),
        ("big", np.nan),
        ("v", (1, 2)),
        ("gain", 1e300),
        ("m", np.ones((3, 2))),
    ):
        with pytest.raises(ValueError, match=f"{name} must"):
            shader(groups=1, outputs=[(7, "float32")], **given | {name: value})


def test_in_a_pipeline_it_is_one_step_whose_values_change_freely(rng, compiled, capsys):
    count, image = vk.shader(HISTOGRAM, defines={"BINS": 16}), noise(rng, (36, 45), "uint8")

    def steps(frame, shift, groups):
        soft = vk.add(vk.box(frame, 3), 1)
        return count(soft, words=405, shift=shift, groups=groups, outputs=OUTPUTS, fill=0)[0]

    (pipeline, traces), tensor, soft = counted(steps), vk.upload(image), vk.add(vk.box(image, 3), 1)
    compiled.clear()
    for shift in (4, 5, 6, 7):
        bins = pipeline(tensor, np.array(shift), np.array([shift - 3]))
        assert bins.numpy().tolist() == np.bincount(soft.ravel() >> shift, minlength=16).tolist()
    assert (len(traces), len(compiled)) == (1, 1)
    profile = pipeline.profile(tensor, np.array(4), np.array([1]))
    assert [step.name for step in profile.steps] == ["box + add", "shader"]


def test_the_grid_is_never_cut(log):
    mark = vk.shader(
        source(
            "y[gl_WorkGroupID.z * 6 + gl_WorkGroupID.y * 2 + gl_WorkGroupID.x] = gl_NumWorkGroups.z",
            "",
            ["uint y[]"],
        )
    )
    with capabilities(max_work=1):
        assert (mark(groups=(2, 3, 4), outputs=[(24, "uint32")], fill=0) == 4).all()
    assert len(list(log)) == 1
    with capabilities(binding_bytes=64), pytest.raises(MemoryError, match="cannot run in tiles"):
        mark(groups=1, outputs=[(24, "uint32")])


def test_as_many_bindings_as_the_device_has():
    count = current_device().capabilities.max_bindings
    blocks = "".join(f"layout(binding = {2 * n + 1}) buffer B{n} {{ uint v{n}; }};\n" for n in range(count))
    total = vk.shader(source(f"v{count - 1} = " + " + ".join(f"v{n}" for n in range(count - 1)), blocks, []))
    inputs = [vk.upload(np.uint32([n])) for n in range(count - 1)]
    results = [total(*inputs, **ONE) for _ in range(100)]
    assert results[-1].numpy().tolist() == [sum(range(count - 1))]


def test_text_paths_and_spirv(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lib").mkdir()
    Path("lib/gain.glsl").write_text("const uint GAIN = 2 * MORE;")
    Path("mine.comp").write_text(text := source("y[0] = GAIN * x[0]", '#include "gain.glsl"'))
    options = {"defines": {"MORE": 3}, "include_dirs": ["lib"]}
    shaders = [vk.shader(each, **options) for each in (text, "mine.comp", Path("mine.comp"))]
    Path("mine.spv").write_bytes(shaders[0].spirv)
    Path("lib/gain.glsl").write_text("const uint GAIN = 7;")
    shaders += [vk.shader(shaders[0].spirv), vk.shader("mine.spv"), pickle.loads(pickle.dumps(shaders[1]))]
    assert [each(WORD, **ONE)[0] for each in shaders] == [30] * 6
    assert vk.shader("mine.comp", include_dirs="lib")(WORD, **ONE)[0] == 35
    assert shaders[-1].name == "mine"


def test_specialisation_constants_have_their_defaults():
    head = "layout(constant_id = 1) const uint N = 3; layout(local_size_x_id = 0) in;"
    head += "shared uint s[gl_WorkGroupSize.x * N + 1];"
    assert vk.shader(source("s[3] = N; y[0] = s[3]", head))(WORD, **ONE)[0] == 3


TYPES = "GL_EXT_shader_explicit_arithmetic_types"
FEATURES = {
    "int64": (extension(TYPES), "y[0] = uint(uint64_t(x[0]) << 40 >> 39)"),
    "float64": ("", "y[0] = uint((double(x[0]) + 1e12lf) * 2 - 2e12lf)"),
    "float16": (extension(TYPES), "y[0] = uint(float16_t(x[0]) * 2.0hf)"),
    "int16": (extension(TYPES), "y[0] = uint(int16_t(x[0]) * 2s)"),
    "int8": (extension(TYPES), "y[0] = uint(int8_t(x[0]) * int8_t(2))"),
    "storage16": (
        extension("GL_EXT_shader_16bit_storage") + "layout(binding = 0) buffer H { uint16_t h[]; };",
        "y[0] = 2 * uint(h[0])",
    ),
    "storage8": (
        extension("GL_EXT_shader_8bit_storage") + "layout(binding = 0) buffer H { uint8_t h[]; };",
        "y[0] = 2 * uint(h[0])",
    ),
    "subgroup_arithmetic": (extension("GL_KHR_shader_subgroup_arithmetic"), "y[0] = 2 * subgroupAdd(x[0])"),
    "subgroup_ballot": (
        extension("GL_KHR_shader_subgroup_ballot"),
        "y[0] = 2 * subgroupBroadcastFirst(x[0])",
    ),
    "subgroup_types": (
        extension(TYPES, "GL_KHR_shader_subgroup_arithmetic", "GL_EXT_shader_subgroup_extended_types_int64"),
        "y[0] = 2 * uint(subgroupAdd(uint64_t(x[0])))",
    ),
    "scalar_layout": (extension("GL_EXT_scalar_block_layout"), "y[0] = 2 * x[0]"),
}


@pytest.mark.parametrize("feature", FEATURES)
def test_a_feature_works_where_the_device_has_it_and_is_refused_elsewhere(feature):
    head, main = FEATURES[feature]
    shader, features = vk.shader(source(main, head)), current_device().capabilities.features
    with capabilities(features=features - {feature}), pytest.raises(ValueError, match=f"needs .*{feature}"):
        shader(WORD, **ONE)
    if feature in features:
        assert shader(WORD, **ONE)[0] == 10


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (source("oops"), "source:6: 'oops'"),
        (source("", "layout(binding = 5) uniform U { int u; };"), "uniform buffer 'U'"),
        (source("", "layout(binding = 5) uniform sampler2D s;"), "image or sampler 's'"),
        (source("", "layout(binding = 5) buffer A { int a; } many[2];"), "array of buffers"),
        (source("", "layout(set = 1, binding = 0) buffer A { int a; };"), "at set 1"),
        (source("", "layout(push_constant) uniform P { int groups; };"), "got 'groups'"),
        (
            source("", "struct S { int s; }; layout(push_constant) uniform P { S all_of[2]; };"),
            "array of structures",
        ),
        (source("", "layout(push_constant) uniform P { int p[99]; };"), "p is missing"),
        (source("s[x[0]] = 1", "shared uint s[1 << 20];"), "4194304 bytes of shared memory"),
        (source("uint own[1 << 20]; own[x[0]] = 1"), "variables may take"),
        (source("", workgroup="local_size_x = 1024, local_size_y = 2"), "2048 invocations"),
        (source("x[0]++"), "writes to binding 0"),
        (source("atomicAdd(x[0], 1)"), "writes to binding 0"),
        (source("", bindings=["uint x[]"] * 1), "has 1 storage bindings"),
        (source("y[0] = clock2x32ARB().x", extension("GL_ARB_shader_clock")), "needs .*SPV_KHR_shader_clock"),
        (b"#version 450", "not SPIR-V"),
        (INVERT.spirv[:-4], "cut short"),
        (INVERT.spirv[:20] + bytes(8), "cut short"),
        (INVERT.spirv[:5] + b"\5" + INVERT.spirv[6:], r"SPIR-V 1\.5"),
    ],
    ids=lambda value: value if type(value) is str and len(value) < 40 else "",
)
def test_shaders_that_are_refused(log, text, message):
    with pytest.raises(ValueError, match=message):
        vk.shader(text)(WORD, **ONE)
    assert not list(log)


def test_more_bindings_and_push_constants_than_the_device_has():
    with (
        capabilities(max_bindings=1),
        pytest.raises(ValueError, match="2 storage bindings, but this device allows 1"),
    ):
        vk.shader(source("y[0] = 19"))(WORD, **ONE)
    with pytest.raises(ValueError, match="396 bytes of push constants"):
        vk.shader(source("", "layout(push_constant) uniform P { int p[99]; };"))(WORD, **ONE, p=range(99))


@pytest.mark.parametrize(
    ("inputs", "changes", "error", "message"),
    [
        ([WORD], {"gain": 1}, ValueError, "gain is unknown"),
        ([WORD] * 2, {}, ValueError, r"has 2 storage bindings \(B0, B1\), got 2 input"),
        ([], {}, ValueError, "got 0 input"),
        *(
            ([WORD], {"groups": each}, ValueError, "groups m")
            for each in (None, 0, 1.5, (1, 1, 1, 1), (1, 1 << 20), 1 << 32)
        ),
        ([WORD], {"outputs": None}, ValueError, "either outputs"),
        ([WORD], {"out": WORD.copy()}, ValueError, "either outputs"),
        ([WORD], {"outputs": ((1,), "uint32")}, TypeError, "list of"),
        ([WORD], {"outputs": [(1, "float64")]}, TypeError, "dtype must be"),
        ([WORD], {"outputs": [(0, "uint8")]}, ValueError, "at least one element"),
        ([WORD], {"outputs": [(1 << 40, "uint8")]}, ValueError, "at most 8 axes"),
        ([[1, 2]], {}, TypeError, r"input\[0\] must be one of"),
    ],
)
def test_calls_that_are_refused(inputs, changes, error, message):
    with pytest.raises(error, match=message):
        INVERT(*inputs, **ONE | changes)
    assert INVERT(WORD, **ONE).tolist() == [2**32 - 6]
