"""OpenCV on OpenCL, through its UMat."""

from collections.abc import Iterator
from typing import Any

import cv2

from benchmark import peer_opencv
from benchmark.jobs import Contender, Job
from vkvision.ops.cases import Array

if not cv2.ocl.useOpenCL():
    raise RuntimeError("OpenCV finds no OpenCL device")

VERSION, LIBRARY = cv2.__version__, cv2
put, wait = cv2.UMat, cv2.ocl.finish


def get(result: Any) -> Any:
    """Return a result on the host."""
    if isinstance(result, tuple) and any(isinstance(each, cv2.UMat) for each in result):
        return tuple(map(get, result))
    return result.get() if isinstance(result, cv2.UMat) else result


def contenders(job: Job, _like: list[Array]) -> Iterator[Contender]:
    """Yield OpenCV's ways, for images that stay on the device."""
    if not job.on_host:
        for way in peer_opencv.ways(job, put):
            yield way._replace(wait=wait, results=lambda way=way: [*map(get, way.results())])  # type: ignore[misc]
