"""lavapipe needs no barriers, and the validation layer misses some, so they are tested as such."""

import pytest

import vkvision as vk
from vkvision.runtime.barriers import Barriers
from vkvision.runtime.context import current_context
from vkvision.runtime.memory import Block


@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        ("a>b b>c", [False, True]),  # read after write
        ("a>b c>b", [False, True]),  # write after write
        ("a>b c>a", [False, True]),  # write after read
        ("a>b a>c", [False, False]),
        ("a>a a>a", [False, True]),
        ("a>b c>d b>e", [False, False, True]),
        ("a>b c>d b>e d>f e>g", [False, False, True, False, True]),
    ],
)
def test_a_barrier_comes_between_dependent_commands_only(commands, expected):
    barriers, blocks, placed = Barriers(), {name: Block(None, 0, 0) for name in "abcdefg"}, []
    for read, _, write in commands.split():
        placed.append(barriers.needed_before([blocks[read]], [blocks[write]]))
    assert placed == expected


def chain_in_one_submission(monkeypatch):
    image, context = vk.empty((8, 8), "float32"), current_context()
    vk.synchronize()
    monkeypatch.setattr(context, "start_work", lambda: None)
    return vk.pad(vk.derivative(vk.pad(image, 1), axes="x")[1:, 1:], 1).numpy()


def test_the_validation_layer_accepts_a_chain(monkeypatch, validation):
    chain_in_one_submission(monkeypatch)
    assert validation.take_messages() == ""


def test_and_would_report_a_missing_barrier(monkeypatch, validation):
    monkeypatch.setattr(Barriers, "_depends", lambda *_: False)
    chain_in_one_submission(monkeypatch)
    assert "SYNC-HAZARD-READ-AFTER-WRITE" in validation.take_messages()
