"""Plans for volumes that are made of plans for images.

Both functions take `describe`, which plans work on batches of images, and the specs to give it.
"""

from collections.abc import Callable

from vkvision.plan.regions import Span, region_of
from vkvision.plan.spec import Spec, axes_spec, plain_spec
from vkvision.plan.steps import Plan


def by_slice(describe: Callable[..., Plan], *sources: Spec) -> Plan:
    """Plan the same work on each slice. Sources that are not volumes are described as they are."""
    first = sources[0]
    if not first.is_volume:
        return describe(*sources)

    def flattened(volume: Spec) -> Spec:
        return _images(volume, volume.planes, volume.height, volume.valid.spans[:2])

    def lifted(image: Spec) -> Spec:
        return _volume(first, image, first.depth, image.height, [*image.valid.spans, first.valid.spans[2]])

    return _with_images(describe(*map(flattened, sources)), sources, lifted)


def along_depth(describe: Callable[..., Plan], *sources: Spec) -> Plan:
    """Plan along z what `describe` plans along y. Its shaders must have UPRIGHT, and read no other column."""
    first = sources[0]

    def flattened(volume: Spec) -> Spec:
        return _images(volume, volume.statistic_planes * volume.height, volume.depth, volume.valid.spans[::2])

    def lifted(image: Spec) -> Spec:
        across, deep = image.valid.spans
        return _volume(first, image, image.height, first.height, [across, first.valid.spans[1], deep])

    plan = describe(*map(flattened, sources))
    steps = []
    for step in plan.steps:
        key = step.launch.key
        launch = step.launch._replace(key=key._replace(options=(*key.options, ("UPRIGHT", True))))
        footprint = step.footprint._replace(upright=True)
        steps.append(step._replace(launch=launch, footprint=footprint, has_epilogue=False))
    return _with_images(plan._replace(steps=tuple(steps)), sources, lifted)


def _images(volume: Spec, count: int, height: int, valid: list[Span]) -> Spec:
    batch = plain_spec(volume.dtype, count, height, volume.width, volume.interleaved)
    return batch._replace(valid=region_of(valid))


def _volume(like: Spec, image: Spec, depth: int, height: int, valid: list[Span]) -> Spec:
    """Only a volume that no user sees has channels."""
    layout = like.layout.removesuffix("c") + "c" * (image.interleaved > 1)
    sizes = {"n": like.statistic_planes, "d": depth, "h": height, "w": image.width, "c": image.interleaved}
    volume = axes_spec(tuple(sizes[axis] for axis in layout), image.dtype, layout)
    return volume._replace(valid=region_of(valid))


def _with_images(plan: Plan, sources: tuple[Spec, ...], lifted: Callable[[Spec], Spec]) -> Plan:
    """Binders know only of images, so nothing stays late."""
    tables = dict(plan.constants)
    images = [spec if number in tables else lifted(spec) for number, spec in enumerate(plan.images)]
    return plan._replace(images=(*sources, *images[len(sources) :]), late=None, late_size=None)
