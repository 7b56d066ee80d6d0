"""The build options of every shader, and which of them go together."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from vkvision.compiler.expression import pixel_dispatch
from vkvision.ops.morphology.median_network import network_source
from vkvision.ops.user.source import UserSource
from vkvision.plan.launch import KernelKey, Supplied
from vkvision.plan.spec import plain_spec
from vkvision.plan.steps import PixelOp

Options = dict[str, Any]


class Declared(NamedTuple):
    """A shader's variants: one set of options from each axis, where `allowed` agrees."""

    axes: list[list[Options]]
    allowed: Callable[[Options], bool] = lambda _: True
    supplied: Supplied = ()
    feature: Callable[[Options], str | None] = lambda _: None  # the optional one that a variant needs


def _one_of(prefix: str, *names: str) -> list[Options]:
    return [{prefix + name: True} for name in names]


def _values(name: str, *values: object) -> list[Options]:
    return [{name: value} for value in values]


def _has(options: Options, *names: str) -> bool:
    return any(options.get(name) for name in names)


def _integer_math(options: Options) -> bool:
    return not any("FP" in name for name in options)


def _correlate_allowed(options: Options) -> bool:
    if _has(options, "VOLUME") and _has(options, "STACK", "SPLIT_RESULT", "SPLIT_SOURCE"):
        return False
    if _has(options, "SPLIT_RESULT") and not _has(options, "RESULT_TYPE_S32"):
        return False
    if _has(options, "SPLIT_SOURCE") and not (
        _has(options, "DATA_TYPE_S32") and options["CHANNELS"] % 2 == 0
    ):
        return False
    return _integer_math(options) or not _has(options, "WIDE_SUMS")


def _tiled_allowed(options: Options) -> bool:
    if _has(options, "UNDIVIDED") and (_has(options, "WIDE_SUMS") or not _integer_math(options)):
        return False
    if _has(options, "WIDE_SUMS", "FLOAT_SUMS"):
        return _integer_math(options)
    return not _has(options, "TAP_BYTES") or (
        _has(options, "DATA_TYPE_U8") and _integer_math(options) and options["CHANNELS"] <= 4
    )


def _resample_allowed(options: Options) -> bool:
    if _has(options, "DOWN") and options["RUN"] != 4:  # a run is at most one chunk
        return False
    return _integer_math(options) or not _has(options, "WIDE_SUMS")


def _reduce_allowed(options: Options) -> bool:
    if _has(options, "DOWN") and not _has(options, "SUM"):
        return False
    if _has(options, "COUNTED") and not _has(options, "MOMENTS"):
        return False
    return _integer_math(options) or _has(options, "EXTREMES", "RECORDS")


def _histogram_allowed(options: Options) -> bool:
    if _has(options, "EDGES", "TOP_BYTE", "SEARCHES"):
        return not _has(options, "DATA_TYPE_U8")
    return _integer_math(options)


def _whole_words(options: Options) -> bool:
    """A run is whole samples, and one to four whole words."""
    result = next(name for name in reversed(options) if name.startswith(("DATA_TYPE", "RESULT_TYPE")))
    element_bytes = 1 if result.endswith("8") else int(result[-2:]) // 8
    group = options["CHANNELS"] if options["CHANNELS"] <= 4 else 1
    return bool(options["RUN"] % group == 0 and options["RUN"] * element_bytes in (4, 8, 12, 16))


def _user_kernel_allowed(options: Options) -> bool:
    planar = _has(options, "PLANES_APART", "PLANES_TOGETHER")
    return _whole_words(options) and (options["CHANNELS"] == 1 or not planar)


_PIXELS = ("U8", "U16", "S16", "FP16", "FP32")
_BORDERS = _one_of("FILL_IMAGE_BORDERS_", "REPLICATE", "CONSTANT", "REFLECT", "REFLECT101", "WRAP")
_BORDERS.append({"FILL_IMAGE_BORDERS_WRAP": True, "SEAMS": True})
_CHANNELS = _values("CHANNELS", 1, 2, 3, 4, 5)
_IMAGE = [_one_of("DATA_TYPE_", *_PIXELS), _BORDERS, _CHANNELS]
_ANY_TYPE = [_one_of("DATA_TYPE_", *_PIXELS, "S32"), _BORDERS, _CHANNELS]
_RESULTS = _one_of("RESULT_TYPE_", *_PIXELS, "S32")
_RUNS = _values("RUN", 3, 4, 6, 8, 12, 16)
_PICKS = _one_of("", "MINIMUM", "MAXIMUM", "MEDIAN")
_SUMS = [
    {},
    {"WIDE_SUMS": True},
    {"WIDE_SUMS": True, "SPLIT_RESULT": True},
    {"WIDE_SUMS": True, "SPLIT_SOURCE": True},
]
_SUMS += [sums | {"LONG_SUMS": True} for sums in _SUMS[1:]]
_WINDOWS = [
    {"WINDOW_WIDTH": width, "WINDOW_HEIGHT": height, "ANCHOR_X": anchor}
    for width, height, anchor in ((1, 9, 0), (9, 1, 4), (3, 3, 1), (4, 2, 1), (9, 9, 4))
]
_TYPES, _COUNTABLE = _ANY_TYPE[0], _IMAGE[0][:3]
_UNSIGNED = _COUNTABLE[:2]
_SAMPLES = [{"CHANNELS": channels, "RUN": 4 * (channels if channels <= 4 else 1)} for channels in range(1, 6)]
_POINTS: list[Options] = [
    {},
    {"PERSPECTIVE": True},
    {"MAPS": True, "INPUTS": 3},
    {"PERSPECTIVE": True, "HORIZON": True, "STACK": 3, "SOURCE_PLANES": 3, "INPUTS": 2},
]
_TAPS = [
    {"TAPS_X": across, "TAPS_Y": down, "COPY": across == 1, "SLIDE": slide, "ROWS": 2, "INPUTS": 3}
    for across, down, slide in ((1, 1, False), (2, 2, True), (5, 4, False))
]
_RESAMPLING = [_TYPES, _BORDERS, _SAMPLES, _values("WIDE_SUMS", False, True)]
_YUV = _one_of("", "NV12", "NV21", "I420", "YUYV", "UYVY")
_LINES: list[Options] = [{"RUN": 12}, {"DOWN": True, "RUN": 4}, {"RECORDS": True}]
_FLOAT_SUMS: list[Options] = [
    {"RUN": 12, "STRIP": 4},
    {"RUN": 12, "STRIP": 4, "MOMENTS": True},
    {"RUN": 12, "STRIP": 1, "ROUNDED": True},
    {"RUN": 4, "DOWN": True, "ROUNDED": True},
    {"RUN": 12, "STRIP": 4, "MOMENTS": True, "COUNTED": True},
]
_SELECTIONS: list[Options] = [{}, {"MASKED": True, "INPUTS": 2}, {"IGNORE_NAN": True}]
_BINS: list[Options] = [
    {},
    {"MASKED": True, "INPUTS": 2},
    {"EDGES": True, "INPUTS": 2},
    {"TOP_BYTE": True, "IGNORE_NAN": True},
    {"SEARCHES": True, "MASKED": True, "INPUTS": 3},
]
_PROJECTIONS: list[Options] = [
    *_one_of("", "MINIMUM", "MAXIMUM"),
    *({how: True, "RESULT_TYPE_FP32": True} for how in ("MEDIAN", "SUM", "MEAN", "STDDEV")),
]
_WIDTHS = _one_of("DATA_TYPE_", "U8", "U16", "S32")
_EQUAL, _VOLUME, _UPRIGHT = (_values(name, False, True) for name in ("EQUAL", "VOLUME", "UPRIGHT"))
_DEPTHS: list[Options] = [{}, {"UPRIGHT": True}, {"VOLUME": True}]
_SLICES: list[Options] = [*_DEPTHS[:2], {"VOLUME": True, "WINDOW_DEPTH": 3}]
_NEIGHBOURS = _values("CONNECTIVITY", 1, 2) + [{"CONNECTIVITY": n, "VOLUME": True} for n in (1, 2, 3)]
_SEARCH = [
    _WIDTHS,
    _values("FLOAT_COSTS", False, True),
    _values("COARSEST", False, True),
    [{}, *_one_of("", "DISTANCES", "SQUARES", "NEAREST")],
]
_WORDS = _one_of("DATA_TYPE_", "S32", "FP32")
_LABEL_BITS = _values("LABEL_BITS", 8, 16, 32)
_GRADIENT_CHANNELS = [{"CHANNELS": 3, "PLANES": 1}, {"CHANNELS": 1, "PLANES": 3}]
_BLOCKS: list[Options] = [
    {"GRADIENT_TYPE": "S16", "BLOCK": 3, "RUN": 4, "UNROLL_ROWS": True},
    {"GRADIENT_TYPE": "FP32", "BLOCK": 5, "RUN": 4, "UNROLL_ROWS": True, "DATA_TYPE_FP32": True},
    {"GRADIENT_TYPE": "FP32", "BLOCK": 2, "RUN": 4, "DATA_TYPE_FP32": True, "KEYS": True},
    {"GRADIENT_TYPE": "FP32", "BLOCK": 31, "RUN": 1, "CHANNELS": 3, "DATA_TYPE_FP16": True},
]


def _every_formula() -> KernelKey:
    """Return pixel.comp with a formula that calls all of formulas.glsl."""
    calls = (
        "rounded(weighted(weighted_product(X, X, constants[0]), l1_norm(X, X), constants[0]), 0.5, FP16)",
        "wrapped(weighted(N, N, constants[0]), rounding_at(0), U8) + selected(N, ivec2(0), constants[0])",
        "wrapped(weighted(wide(N), wide(N), constants[0], constants[1]), rounding_at(0), S16)",
        "l1_norm(N, N, S32) + l2_norm(N, N, S32) + turn_of(X, X) + turn_of(N, N, S32)",
        "scaled_to_white(srgb_of(ivec3(xyz_of(ivec3(share_of_white(N, 255u)), 0)), 1), 255u)",
        "lab_of(ivec3(root_of_xyz(ivec3(linear_of(N)), 2)), 1) + uint(root_of_xyz(vec3(linear_of(X)), 0))",
        "hsv_of(ivec3(rgb_of(ivec3(N)))).x + uint(mixed(hsv_of(rgb_of(vec3(X))), constants[0]))",
    )
    code = " + ".join(calls).replace("X", "float({0})").replace("N", "int({0})")
    image = plain_spec(np.dtype(np.int32), 1, 1, 1, 3)
    return pixel_dispatch([image] * 4, PixelOp((code, "{0:1}", "{channel}"), mixes=True)).launch.key


_PIXEL = _every_formula()

DECLARED = {
    "copy": Declared([]),
    "count": Declared([]),
    "user_kernel": Declared(
        [
            _RESULTS,
            _BORDERS,
            _CHANNELS,
            _RUNS,
            [{"INPUT0_TYPE": name} for name in (*_PIXELS, "S32")],
            [{}, {"PLANES_APART": 3}, {"PLANES_TOGETHER": 3, "INPUT0_PLANES": 3}, {"BOOL_RESULT": True}],
            [{}, {"RADIUS": 0}, {"RADIUS": 2, "CHECK_LOOPS": True}],
        ],
        _user_kernel_allowed,
        UserSource("vec4 pixel(ivec2 at) { return a(at + 1) * gain + b(at); }", ["a", "b"], ["gain"]).files,
    ),
    "fill_border": Declared([*_ANY_TYPE, _VOLUME]),
    "derivative": Declared(
        [*_ANY_TYPE, [{"GRAD_X": True}, {"GRAD_Y": True}, {"GRAD_X": True, "GRAD_Y": True}], _UPRIGHT]
    ),
    "correlate": Declared(
        [*_ANY_TYPE, _RESULTS, _SUMS, [{}, {"STACK": 3, "INPUTS": 2}], _DEPTHS], _correlate_allowed
    ),
    "correlate_tiled": Declared(
        [
            *_ANY_TYPE,
            _RESULTS,
            _WINDOWS,
            _values("ROWS", 1, 2),
            [
                *_values("TAP_BYTES", None, 1, 2),
                {"TAP_BYTES": 2, "SIGNED_DOTS": True},
                {"FLOAT_SUMS": True},
                *({"WIDE_SUMS": True, "ESTIMATED": e} for e in (False, True)),
            ],
            [{}, {"UNROLL_ROWS": True}, {"OUTPUTS": 2, "UNDIVIDED": True}],
            _SLICES,
        ],
        _tiled_allowed,
        feature=lambda options: "dot_product" if _has(options, "TAP_BYTES") else None,
    ),
    "correlate_separable": Declared(
        [*_ANY_TYPE, _RESULTS, _WINDOWS, _values("ROWS", 4)], lambda options: not _integer_math(options)
    ),
    "correlate_matrix": Declared(
        [
            [{"WINDOW_WIDTH": 9, "WINDOW_HEIGHT": 2, "ANCHOR_X": 4, "ROWS": 4, "INPUTS": 2}],
            _BORDERS,
            [{"CHANNELS": 1, "TILE_SHIFT": 8}, {"CHANNELS": 3, "TILE_SHIFT": 0}],
            _values("TAP_BYTES", 1, 2),
        ],
        feature=lambda _: "matrices",
    ),
    "extreme": Declared([*_ANY_TYPE, _PICKS[:2], [{}, {"EARLIER": True, "INPUTS": 2}], _DEPTHS]),
    "bit_planes": Declared([*_ANY_TYPE, _VOLUME]),
    "rank": Declared([_TYPES, _CHANNELS, _values("PIECES", 4, 256)]),
    "rank_tiled": Declared(
        [
            *_ANY_TYPE,
            _PICKS,
            _WINDOWS[:4],
            _values("ROWS", 1, 2),
            [{}, {"RUN": 4}, {"RUN": 4, "PARTS": 2}],
            _SLICES,
        ],
        lambda options: options["WINDOW_WIDTH"] == 3 if _has(options, "MEDIAN") else "PARTS" not in options,
        (("network", network_source(3, 3)),),
    ),
    "median_paired": Declared(
        [[{**_WINDOWS[2], "ROWS": 2}], _BORDERS, _CHANNELS, _values("RUN", 4, 8, 16)],
        supplied=(("network", network_source(3, 3)),),
        feature=lambda _: "float16",
    ),
    "gather": Declared([_TYPES, _CHANNELS, _values("PACKED", False, True)]),
    "scatter": Declared([_TYPES, _CHANNELS]),
    "warp": Declared([*_IMAGE, _one_of("", "NEAREST", "BILINEAR", "BICUBIC", "CATMULL_ROM"), _POINTS]),
    "warp_volume": Declared([*_IMAGE[:2], _one_of("", "NEAREST", "BILINEAR", "BICUBIC", "CATMULL_ROM")]),
    "crop_resize": Declared(
        [
            _TYPES,
            _SAMPLES,
            _one_of("", "COPY", "BILINEAR", "BICUBIC", "CATMULL_ROM", "AREA"),
            [{"INPUTS": 2, "STACK": 1}, {"INPUTS": 2, "STACK": 3, "ANTIALIAS": True}],
            _values("WIDE_SUMS", False, True),
        ],
        lambda options: _integer_math(options) or not _has(options, "WIDE_SUMS"),
    ),
    "warp_patch": Declared(
        [
            [{"ROWS": 4, "PATCH_WORDS": 2816}],
            _BORDERS,
            _values("IN_TILE", False, True),
        ]
    ),
    "resample": Declared(
        [*_RESAMPLING, [{"INPUTS": 3}, {"INPUTS": 3, "COPY": True}], _UPRIGHT], _resample_allowed
    ),
    "resample_axis": Declared(
        [*_RESAMPLING, [{"INPUTS": 2}, {"INPUTS": 2, "DOWN": True}], _UPRIGHT], _resample_allowed
    ),
    "resample_unrolled": Declared([*_RESAMPLING, _TAPS, _UPRIGHT], _resample_allowed),
    "halve": Declared([[{"RUN": 8, "ROWS": 4}], _BORDERS]),
    "pixel": Declared([[dict(_PIXEL.options)]], supplied=_PIXEL.supplied),
    "unpack_yuv": Declared([[{"CHANNELS": 3, "RUN": 48, "INPUTS": 3}], _YUV, _values("STAGED", None, 3)]),
    "pack_yuv": Declared(
        [[{"RUN": 16}], _YUV, _values("CHANNELS", 1, 3, 4), _values("TOGETHER", False, True)]
    ),
    "reduce": Declared(
        [
            _TYPES,
            _CHANNELS,
            _one_of("", "SUM", "MOMENTS", "EXTREMES"),
            _LINES,
            [*_SELECTIONS, {"FINITE": True}, {"MASKED": True, "INPUTS": 2, "COUNTED": True}],
            _UPRIGHT,
        ],
        _reduce_allowed,
    ),
    "sum_floats": Declared(
        [_one_of("DATA_TYPE_", "FP16", "FP32"), _CHANNELS, _FLOAT_SUMS, _SELECTIONS, _UPRIGHT]
    ),
    "scan": Declared([_one_of("DATA_TYPE_", "U8", "U16", "S32"), _CHANNELS, _values("DOWN", False, True)]),
    "histogram": Declared(
        [_TYPES, _CHANNELS, _values("COUNTERS", None, 4096), _values("ROWS", 16), _BINS, _VOLUME],
        _histogram_allowed,
    ),
    "edges": Declared([_one_of("DATA_TYPE_", "FP16", "FP32"), _values("WIDENED", False, True)]),
    "figures": Declared(
        [
            _TYPES,
            _one_of("", "SUM", "MEAN", "STDDEV", "SATURATED", "ROUNDED"),
            [{"PARTS": 3}, {"PARTS": 4, "COUNTED": True}],
        ]
    ),
    "percentile": Declared([_TYPES, _values("FIRST", False, True), _values("LAST", False, True)]),
    "project": Declared(
        [_TYPES, _PROJECTIONS, [{"PLANES": 1, "CHANNELS": 3}, {"PLANES": 3, "IGNORE_NAN": True}], _VOLUME]
    ),
    "argmax": Declared([_TYPES, [{"PLANES": 1, "CHANNELS": 3}, {"PLANES": 1024}]]),
    "canny_thin": Declared(
        [_one_of("DATA_TYPE_", "S16", "S32", "FP32"), _values("L2", False, True), _GRADIENT_CHANNELS]
    ),
    "canny_join": Declared([]),
    "canny_mark": Declared([]),
    "corner_response": Declared([_BLOCKS, _BORDERS, _values("MIN_EIGEN", False, True)]),
    "suppress": Declared(_IMAGE[:2]),
    "fast": Declared([_COUNTABLE]),
    "collect": Declared(
        [
            _TYPES,
            _values("PEAKS", False, True),
            _values("MASKED", False, True),
            _values("COUNT", False, True),
            _VOLUME,
        ]
    ),
    "space_out": Declared([_values("TURNS", 64), _VOLUME]),
    "flow_start": Declared([]),
    "merge_runs": Declared([_values("WAYS", 8), _values("STRONGEST_FIRST", False, True)]),
    "flow": Declared([_IMAGE[0], [{"WINDOW": 3, "UNROLL": True}, {"WINDOW": 55}]]),
    "find_segments": Declared([_WIDTHS, [{}, *_one_of("", "INVERTED", "EQUAL")], _VOLUME]),
    "join_segments": Declared([_WIDTHS, _EQUAL, _NEIGHBOURS]),
    "tally_segments": Declared([_EQUAL, [{}, *_one_of("", "AREA", "BORDER")], _VOLUME]),
    "number_objects": Declared([[{}, *_one_of("", "COUNT", "ADD_UP")]]),
    "paint_objects": Declared([_EQUAL, _VOLUME]),
    "find_regions": Declared([_LABEL_BITS, _values("ROWS", 4), _values("COUNT", False, True), _VOLUME]),
    "measure_regions": Declared(
        [_LABEL_BITS, _TYPES, [{}, {"IMAGE": True}, {"IMAGE": True, "FLOAT_SUMS": True}], _VOLUME],
        lambda options: not (_integer_math(options) and _has(options, "FLOAT_SUMS")),
    ),
    "site_bits": Declared([_WIDTHS, _values("INVERTED", False, True)]),
    "site_columns": Declared([_values("ROWS", 8)]),
    "site_rows": Declared(_SEARCH),
    "site_slices": Declared([*_SEARCH, _values("RUN", 4)]),
    "reconstruct": Declared([[{}, *_one_of("", "OFFER", "HOOK")], _NEIGHBOURS, _values("ROWS", 4)]),
    "flood_start": Declared([_NEIGHBOURS]),
    "flood_take": Declared([]),
    "flood_settle": Declared([_NEIGHBOURS]),
    "flood_link": Declared([_NEIGHBOURS]),
    "flood_follow": Declared([_values("HOPS", 64), _values("MARKERS", False, True), _VOLUME]),
    "footprint": Declared([_WORDS, _one_of("", "MINIMUM", "MAXIMUM"), _values("INPUTS", 2)]),
    "spline": Declared(
        [
            _WORDS[1:],
            [{}, {"ORDER_X": 5}, {"ORDER_X": 3, "ORDER_Y": 2, "ORDER_Z": 1}],
            [{}, {"MAPS": True, "INPUTS": 2}],
        ]
    ),
    "chamfer": Declared([_WORDS[:1], _values("DISTANCES", False, True)]),
    "search": Declared([_WORDS, [{"RESULT_TYPE_S32": True, "INPUTS": 3}]]),
    "place_markers": Declared([]),
    "hough_votes": Declared([_values("BINS", 4096)]),
    "hough_peaks": Declared([_WORDS[:1]]),
    "hog_cells": Declared([_IMAGE[0], _values("CHANNELS", 1, 3), _values("ORIENTATIONS", 9)]),
    "hog_blocks": Declared([]),
    "search_patches": Declared([_values("INPUTS", 2)]),
    **dict.fromkeys(("blend_patches", "flow_equations"), Declared([[{"INPUTS": 2, "OUTPUTS": 2}]])),
    "relax_flow": Declared([]),
    "census": Declared([_IMAGE[0]]),
    **dict.fromkeys(("match_costs", "choose_disparity"), Declared([_values("LANES", 4, 64)])),
    "follow_paths": Declared([_values("LANES", 16), _values("COLUMNS", False, True)]),
    "check_disparity": Declared([_COUNTABLE[2:]]),
    "fft": Declared(
        [_values("RADIX", 4, 8, 16), [{"INPUTS": 2}, {"INPUTS": 3, "DOWN": True, "PRODUCT": True}]]
    ),
    "cut_blocks": Declared([_CHANNELS]),
    "join_blocks": Declared([_WORDS[1:], _CHANNELS]),
    "quantize": Declared([_IMAGE[0], _CHANNELS[:4]]),
    "sum_columns": Declared([_CHANNELS[:4], _values("ROWS", 32)]),
    "template_terms": Declared([_IMAGE[0], _CHANNELS[:4]]),
    "template_scores": Declared([_WORDS[1:], _CHANNELS[:4], _values("SSD", False, True)]),
    "taper": Declared([_values("INPUTS", 2)]),
    "cross_power": Declared([]),
    "summit": Declared([[{}, *_one_of("", "HEIGHT", "NUMBER")]]),
    "orb_rank": Declared([_SELECTIONS[:2]]),
    "orb_choose": Declared([]),
    "orb_describe": Declared([]),
    "nearest": Declared([_values("CHUNKS", 1, 4), [{"INPUTS": 2}, {"INPUTS": 3, "MUTUAL": True}]]),
    "demosaic": Declared([_UNSIGNED, _values("RED_X", 0, 1), _values("STAGED", None, 3)]),
    "bilateral": Declared(
        [*_IMAGE[:2], _CHANNELS[:4], [{}, {"WIDE_SUMS": True}, {"DISC": 2}]],
        lambda options: _has(options, "DATA_TYPE_U8") or _has(options, "WIDE_SUMS") == _integer_math(options),
    ),
    "clahe_count": Declared([_UNSIGNED, _values("CHANNELS", 1, 3, 17), [{"ROWS": 8, **_BORDERS[3]}]]),
    "clahe_tables": Declared([_UNSIGNED]),
    "clahe_apply": Declared([_UNSIGNED, _CHANNELS, _values("INPUTS", 2)]),
    "levels": Declared([_COUNTABLE, _values("OTSU", False, True)]),
}
