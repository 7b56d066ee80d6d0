"""The programs, run as users run them, against the same jobs in OpenCV."""

import sys

import cv2
import numpy as np
import pytest
from PIL import Image, ImageSequence

from benchmark import examples
from support import run_process


def run(name, *arguments):
    process = run_process(sys.executable, examples.FOLDER / f"{name}.py", *arguments)
    assert process.returncode == 0, process.stderr
    return process.stdout


def test_camera(tmp_path):
    (frames := examples.video(1080, 1920, 3)).tofile(tmp_path / "clip.nv12")
    run("camera", tmp_path / "clip.nv12", tmp_path / "edges.gray")
    maps = examples.program("camera")["lens_maps"](1080, 1920)
    for edges, frame in zip(
        np.fromfile(tmp_path / "edges.gray", np.uint8).reshape(-1, 1080, 1920), frames, strict=True
    ):
        assert examples.nearly_all_equal(edges, examples.opencv_edges(frame, *maps))


def test_document(tmp_path):
    Image.fromarray(scan := examples.page(1400, 1000)).save(tmp_path / "scan.png")
    tilt = float(run("document", tmp_path / "scan.png", tmp_path / "level.png").split()[-1].rstrip("°"))
    assert tilt == pytest.approx(3, abs=0.1 + 1e-9)
    expected, found = examples.opencv_deskew(scan)
    with Image.open(tmp_path / "level.png") as level:
        assert examples.same_page((np.asarray(level), tilt), (expected, round(found, 1)))


def test_model_input():
    photos = [examples.photo(*size) for size in ((480, 640), (1001, 333), (200, 201))]
    batch = examples.program("model_input")["model_input"](list(map(Image.fromarray, photos)))
    assert (batch.shape, batch.dtype, batch.layout) == ((3, 3, 640, 640), np.float16, "nchw")
    assert examples.same_batch(batch, examples.opencv_model_input(photos))


@pytest.mark.gpu
def test_model_input_reaches_pytorch(tmp_path):
    pytest.importorskip("torch")
    Image.fromarray(photo := examples.photo(300, 500)).save(tmp_path / "photo.png")
    output = run("model_input", tmp_path / "photo.png", tmp_path / "photo.png")
    assert output.startswith("torch.float16 (2, 3, 640, 640)")
    assert float(output.split()[-1]) == pytest.approx(
        examples.opencv_model_input([photo]).mean(dtype=float), abs=0.005
    )


def test_microscopy_in_less_memory_than_a_slice_takes(tmp_path):
    np.save(tmp_path / "stack.npy", stack := examples.slices(2, 640))
    levels = run("microscopy", tmp_path / "stack.npy", tmp_path / "masks.npy", "--megabytes", "3").split()[1:]
    expected = examples.opencv_segment(stack, masks := np.empty(stack.shape, np.uint8))
    np.testing.assert_allclose(list(map(int, levels)), expected, atol=5)
    assert examples.nearly_all_equal(np.load(tmp_path / "masks.npy"), masks)


def motion(first, second):
    """Return how far the corners of an image move, by the affine matrix that best aligns its middle."""
    first, second = (cv2.cvtColor(each[20:-20, 20:-20], cv2.COLOR_RGB2GRAY) for each in (first, second))
    stop = (cv2.TERM_CRITERIA_COUNT, 100, 0)
    matrix = cv2.findTransformECC(first, second, np.eye(2, 3, dtype=np.float32), cv2.MOTION_AFFINE, stop)[1]
    corners = [(x, y, 1) for x in (0, first.shape[1]) for y in (0, first.shape[0])]
    return np.hypot(*(matrix - np.eye(2, 3)) @ np.transpose(corners)).max()


def test_stabilise(tmp_path):
    Image.fromarray(photo := examples.photo(400, 520)).save(tmp_path / "photo.png")
    run("stabilise", tmp_path / "photo.png", tmp_path / "clips.tif", "--frames", "8")
    with Image.open(tmp_path / "clips.tif") as clips:
        frames = [np.hsplit(np.asarray(frame), 2) for frame in ImageSequence.Iterator(clips)]
    shaken, steadied = np.transpose([[motion(photo, half) for half in frame] for frame in frames[1:]])
    assert len(shaken) == 7
    assert shaken.mean() > 3
    assert steadied.max() < 0.15
