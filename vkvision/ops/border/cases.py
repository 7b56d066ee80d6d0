"""The table of cases. See ops/cases.py."""

from vkvision.ops.cases import F32, IMAGES, VOLUME, Case, Load, Row, bordered

ROWS = [
    Row(
        "pad",
        [bordered(image, size=(1, 2, 3, 19)) for image in IMAGES]
        + [Case(VOLUME, {"size": (1, 2, 0, 3, 2, 1), "border": "reflect"})],
        "vk.pad(photo, 60, border='reflect')",
        # An odd size, so that 16-bit pixels change places within their words.
        [Load("{}", {"size": 3}, [("float16", 1), F32])],
        alpha="copied",
    ),
    Row(
        "fill_border",
        [bordered(image, size=(3, 20, 1, 2)) for image in IMAGES],
        "vk.fill_border(photo.copy(), 40)",
        alpha="copied",
    ),
]
