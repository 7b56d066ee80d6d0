"""lavapipe needs no barriers, and the validation layer misses some, so they are tested as such."""

import pytest

import vkvision as vk
from support import description_of
from vkvision.runtime.context import current_context
from vkvision.runtime.views import dispatch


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
def test_a_barrier_comes_between_dependent_commands_only(log, commands, expected):
    vk.release_memory()  # so that no block has been used
    images, placed = {name: vk.empty((8, 48), "int16") for name in "abcdefg"}, []
    for read, _, write in commands.split():
        log.clear()
        if read == write:
            vk.fill_border(images[read], 1)
        else:
            vk.bitwise_not(images[read], out=images[write])
        placed.append(log.names("barrier", "dispatch")[0] == "barrier")
    assert placed == expected


@pytest.mark.parametrize("declared", [True, False])
def test_the_validation_layer_accepts_a_chain_and_would_report_a_missing_barrier(validation, declared):
    """Older layers only see hazards within a submission. A write that passes for a read gets no barrier."""
    vk.release_memory()
    a, b, c = ((vk.empty((8, 48), "int16"), None) for _ in range(3))
    (step,), context = description_of(vk.bitwise_not, a[0]).plan.steps, current_context()
    with context.stream:
        dispatch(context, step.launch, *(([a], [b]) if declared else ([a, b], [])), paced=False)
        dispatch(context, step.launch, [b], [c], paced=False)
    vk.synchronize()
    assert ("SYNC-HAZARD-READ-AFTER-WRITE" in validation.take_messages()) is not declared
