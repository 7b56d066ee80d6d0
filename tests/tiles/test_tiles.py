"""Tiles against the untiled run. A tiny binding makes small images need them."""

import re

import numpy as np
import pytest

import vkvision as vk
from support import BORDERS, assert_same_bits, capabilities, noise, noise_image
from vkvision.device.discovery import current_device
from vkvision.frontend.trees import leaves_of
from vkvision.plan.footprint import through_border
from vkvision.tiles import strips

pytestmark = pytest.mark.usefixtures("guards")

ROOM = 24 << 10
KERNEL = np.arange(15).reshape(3, 5) - 4
# With each border: a type and a layout. Rows alone fill the room in the widest images.
CASES = [
    ("constant", "uint8", ("nchw", 3)),
    ("replicate", "float16", ("hwc", 2)),
    ("reflect", "uint16", ("hw", 1)),
    ("reflect101", "float32", ("hwc", 5)),
    ("wrap", "uint8", ("nhwc", 3)),
    ("wrap", "int16", ("hw", 1)),
]
SIZES = ((150, 203), (7, 4099), (3001, 9))
every_case = pytest.mark.parametrize(("border", "dtype", "form"), CASES)

DIFFERENCE = vk.kernel(
    "vec4 pixel(ivec2 at) { return a(at + ivec2(2, -1)) - b(at - 2) + (at.x % 7 + at.y - image_size().y); }",
    inputs=["a", "b"],
    radius=2,
)


@pytest.fixture
def compare(tile_counts):
    def compare(function, *arguments, room=ROOM, **options):
        def call():
            copies = [each.copy() if isinstance(each, np.ndarray) else each for each in arguments]
            return leaves_of(function(*copies, **options))

        expected = call()
        assert not tile_counts
        with capabilities(binding_bytes=room):
            for got, wanted in zip(call(), expected, strict=True):
                assert_same_bits(got, wanted)
                assert getattr(got, "layout", None) == getattr(wanted, "layout", None)
        assert tile_counts.pop() > 1

    return compare


def images(rng, dtype, form, border):
    for size in SIZES:
        options = {"border": border, "border_value": noise(rng, form[1], dtype)}
        yield noise_image(rng, size, dtype, form), options


def turn(degrees, zoom, image):
    """About the centre."""
    cos, sin = zoom * np.cos(np.radians(degrees)), zoom * np.sin(np.radians(degrees))
    centre = np.array([image.shape[image.layout.index(axis)] for axis in "wh"]) / 2
    linear = np.array([[cos, -sin], [sin, cos]])
    return np.column_stack([linear, centre - linear @ centre])


@pytest.mark.parametrize("border", BORDERS[:5])
def test_a_span_leads_to_just_the_pixels_that_np_pad_takes(border):
    mode = {"reflect": "symmetric", "reflect101": "reflect", "wrap": "wrap"}.get(border, "edge")
    for size in (1, 2, 5):
        padded = np.pad(np.arange(size), 12, mode)
        for first, last in zip(*np.triu_indices(len(padded)), strict=True):
            spans = through_border(int(first) - 12, int(last) - 12, size, border)
            assert {pixel for span in spans for pixel in span} == set(padded[first : last + 1])


@every_case
def test_filters(rng, compare, border, dtype, form):
    for image, options in images(rng, dtype, form, border):
        compare(vk.derivative, image, **options)
        compare(vk.convolve, image, KERNEL, divisor=9, **options)
        compare(
            DIFFERENCE, image, image[::-1].copy().view(type(image)) if form[0] == "hw" else image, **options
        )


@pytest.mark.parametrize("border", ["constant", "wrap"])
@pytest.mark.parametrize("fast", [True, False])
def test_named_filters(rng, compare, border, fast):
    image = noise(rng, (150, 403), "uint8")
    with capabilities(fast_shaders=fast):
        with capabilities(float16=False):  # lavapipe is slow to build large paired medians
            compare(vk.median, image, 5, border=border)
        compare(vk.median, image, (3, 6), border=border)
        compare(vk.gaussian_pyramid, image, 3, border=border)
        compare(vk.opening, image, (4, 17), border=border, room=2 * ROOM)
        compare(vk.dilate, image, np.tri(4, 7), border=border)
        compare(vk.sobel, image, border=border, room=2 * ROOM)


@pytest.mark.parametrize("border", ["reflect", "wrap"])
@pytest.mark.parametrize("scale", [1, 1 << 20], ids=["one word", "two words"])
def test_two_passes(rng, compare, border, scale):
    kernel = vk.Separable(rng.integers(1, 9, 14), rng.integers(1, 9, 17) * scale)
    for size in SIZES:
        compare(vk.correlate, noise(rng, size, "uint16"), kernel, divisor="auto", border=border)


@pytest.mark.parametrize(
    ("border", "channels"), [("constant", 1), ("reflect101", 3), ("wrap", 1), ("wrap", 3)]
)
def test_the_fast_filters(rng, compare, border, channels):
    with capabilities(fast_shaders=True, fast_dot_product=current_device().capabilities.dot_product):
        for size in ((300, 403), (30, 4099)):
            compare(
                vk.correlate, noise(rng, (*size, channels), "uint8"), KERNEL, border=border, room=2 * ROOM
            )


@every_case
def test_warps(rng, compare, border, dtype, form):
    for image, options in images(rng, dtype, form, border):
        compare(vk.warp_affine, image, turn(rng.uniform(0, 360), rng.uniform(0.5, 1.5), image), **options)
        far = turn(90, 1, image) + np.array([[0, 0, -9000.25], [0, 0, 700]])
        compare(vk.warp_affine, image, far, shape=(170, 161), **options)


@pytest.mark.parametrize("border", BORDERS[:5])
def test_a_turned_tile_is_uploaded_in_strips(rng, monkeypatch, compare, log, border):
    image, uploaded = noise_image(rng, (500, 600), "uint8", ("hw", 1)), []
    for least_bytes in (1 << 20, 1 << 10):
        monkeypatch.setattr(strips, "_LEAST_STRIP_BYTES", least_bytes)
        strips.strips.clear()
        log.clear()
        compare(vk.warp_affine, image, turn(40, 1, image), border=border, room=4 * ROOM)
        uploaded.append(sum(log.amounts("upload")) - image.size)
    assert uploaded[1] < 0.9 * uploaded[0]


def test_a_thumbnail_and_an_enlargement(rng, compare):
    compare(vk.warp_affine, noise(rng, (900, 700), "uint8"), [[30, 0, 0], [0, 30, 0]], shape=(30, 23))
    small = noise(rng, (9, 7), "uint8")
    compare(vk.warp_affine, small, [[0.01, 0, 0], [0, 0.01, 0]], shape=(900, 700), interpolation="nearest")


@every_case
def test_borders(rng, compare, border, dtype, form):
    for image, options in images(rng, dtype, form, border):
        compare(vk.pad, image, rng.integers(0, 40, 4), **options)
        compare(vk.fill_border, image, rng.integers(1, 4, 4), **options)
        compare(vk.fill_border, image, 25, region=(2, 1, 5, 4), **options)


@pytest.mark.parametrize(
    ("layout", "shape"),
    [("nhw", (99, 20, 30)), ("chw", (99, 20, 30)), ("nchw", (9, 5, 20, 30)), ("nchw", (3, 40, 20, 30))],
)
def test_many_small_planes_share_a_tile(rng, tile_counts, layout, shape):
    image = vk.as_layout(noise(rng, shape, "uint8"), layout)
    options = {"border": "constant", "border_value": noise(rng, shape[-3] if "c" in layout else 1, "uint8")}
    expected = vk.correlate(image, KERNEL, **options)
    with capabilities(binding_bytes=ROOM):
        assert_same_bits(vk.correlate(image, KERNEL, **options), expected)
    assert 1 < tile_counts[0] < 12


def test_a_chain_of_every_operator(rng, compare):
    @vk.pipeline
    def chain(frame, matrix, border):
        soft = vk.correlate(vk.pad(frame, (1, 2, 3, 4), border=border), KERNEL, divisor="auto", border=border)
        turned = vk.warp_affine(soft, matrix, border=border)
        gx, gy = vk.derivative(turned, border=border)
        vk.fill_border(gx, 2, border=border)
        vk.fill_border(frame, 1, border=border)
        return DIFFERENCE(soft, turned, border=border), gx, vk.pad(gy, 9, border=border), frame

    image = noise_image(rng, (230, 301), "uint8", ("hw", 1))
    for border in ("replicate", "wrap"):
        for degrees in (180, 33):
            compare(chain, image, turn(degrees, 1, image), border, room=4 * ROOM)


def test_a_long_chain_needs_little_more_than_its_halo(rng, compare):
    def chain(frame):
        for _ in range(20):
            frame = vk.correlate(frame, KERNEL, divisor="auto", border="wrap")
        return frame

    compare(vk.pipeline(chain), noise(rng, (400, 250), "uint8"), room=4 * ROOM)


def test_a_pipeline_of_unrelated_images(rng, compare):
    flat = noise(rng, (150, 203), "uint8")
    pipeline = vk.pipeline(lambda one, stack: (DIFFERENCE(one, flat), vk.derivative(stack)))
    compare(pipeline, noise(rng, (150, 203), "uint8"), noise_image(rng, (90, 50), "uint8", ("nchw", 3)))


def test_a_pipeline_follows_new_values_and_streams(rng):
    def steps(frame, matrix):
        return vk.correlate(vk.warp_affine(frame, matrix), KERNEL)

    frame, pipeline = noise_image(rng, (150, 203), "uint8", ("hw", 1)), vk.pipeline(steps)
    jobs = [(frame, turn(degrees, 1, frame)) for degrees in (0, 100, 100, 200)]
    expected = [steps(*job) for job in jobs]
    with capabilities(binding_bytes=ROOM):
        for results in ([pipeline(*job) for job in jobs], pipeline.stream(jobs)):
            for got, wanted in zip(results, expected, strict=True):
                assert_same_bits(got, wanted)
        with pytest.raises(MemoryError, match=f"needs .* bytes.* {ROOM}"):
            pipeline.profile(*jobs[0])


def test_tensors_and_their_views_may_exceed_a_binding(rng, tile_counts):
    def steps(image):
        tensor = vk.upload(image)
        soft = vk.correlate(tensor, KERNEL, border="undefined")
        region = soft.valid_region
        vk.fill_border(soft, 2)
        vk.correlate(soft, KERNEL, divisor="auto", border="wrap", out=soft)
        vk.pad(soft[:, 1:140, 3:9], 1, out=tensor[:, 5:146, 16:24])
        vk.pad(image[:, :140, :150], 0, out=soft[:, 3:143, 7:157])
        piped = vk.pipeline(lambda a, b: vk.derivative(DIFFERENCE(a, b), axes="x"))(soft, image)
        return region, [each.numpy() for each in (tensor, soft, piped, soft[:, 9:, 1:])]

    image = noise(rng, (2, 150, 203, 3), "uint8")
    region, expected = steps(image)
    with capabilities(binding_bytes=ROOM):
        tiled_region, tiled = steps(image)
    assert (tiled_region, len(tile_counts)) == (region, 5)
    for got, wanted in zip(tiled, expected, strict=True):
        assert_same_bits(got, wanted)


def test_any_strides_and_byte_order_in_and_out(rng):
    image = noise(rng, (150, 203, 3), "uint16")
    expected = vk.correlate(image, KERNEL, border="wrap")
    backward = np.ascontiguousarray(image[::-1, ::-1])[::-1, ::-1]
    outs = [
        np.zeros((160, 210, 3), "u2")[5:-5, 3:-4],
        np.zeros_like(image, ">u2"),
        np.zeros_like(image, order="F"),
    ]
    with capabilities(binding_bytes=ROOM):
        for source, out in zip((image.astype(">u2"), np.asfortranarray(image), backward), outs, strict=True):
            assert vk.correlate(source, KERNEL, border="wrap", out=out) is out
            assert_same_bits(out.astype("u2"), expected)
    assert outs[0].base.sum() == outs[0].sum()


@pytest.mark.parametrize("shift", [0, 1, -30])
@pytest.mark.parametrize("mapped_twice", [False, True])
def test_out_may_overlap_the_input(rng, tmp_path, shift, mapped_twice):
    for size in SIZES:
        for call in (
            lambda image, **out: vk.correlate(image, KERNEL, border="wrap", **out),
            lambda image, **out: vk.warp_affine(image, [[-1, 0, image.shape[1]], [0, -1, len(image)]], **out),
        ):
            path = tmp_path / f"{len(list(tmp_path.iterdir()))}.npy"  # Windows keeps a mapped file as it is
            np.save(path, noise(rng, (size[0] + 60, size[1]), "uint16"))
            first = np.load(path, mmap_mode="r+")
            second = np.load(path, mmap_mode="r") if mapped_twice else first
            source, out = second[30:][: size[0]], first[30 + shift :][: size[0]]
            expected = call(source)
            with capabilities(binding_bytes=ROOM):
                assert_same_bits(call(source, out=out), expected)


def test_what_cannot_be_tiled_is_refused_with_the_bytes(rng):
    image = noise(rng, (400, 500), "uint8")
    mirror = vk.kernel(
        "const int RADIUS = 1; vec4 pixel(ivec2 at) { return src(image_size() - RADIUS - at); }"
    )
    out = np.zeros_like(image)
    with capabilities(binding_bytes=ROOM):
        for call, cause in (
            (lambda: vk.correlate(image, np.ones((201, 201)), out=out), "even in tiles"),
            (lambda: mirror(image, out=out), "further than its radius"),
        ):
            with pytest.raises(MemoryError, match=f"{cause}.* needs [0-9]+ bytes.* {ROOM}") as refusal:
                call()
            assert int(re.search("needs ([0-9]+)", str(refusal.value))[1]) > ROOM
            assert not out.any()
            assert_same_bits(vk.pad(image, 0), image)
    assert_same_bits(mirror(image), image[::-1, ::-1])


@pytest.mark.parametrize("room", [0, 1, 256, 600])
def test_hardly_any_room_is_a_memory_error_too(room):
    with capabilities(binding_bytes=room), pytest.raises(MemoryError, match=f"allows {room}$"):
        vk.derivative(np.zeros((40, 40), "uint8"))


def test_tiles_that_would_be_nearly_all_halo_are_refused():
    with capabilities(binding_bytes=ROOM), pytest.raises(MemoryError, match="even in tiles"):
        vk.correlate(np.zeros((600, 600), "uint8"), vk.Separable(np.ones(180), np.ones(97)))
