"""The one place that decides on barriers. Submission order alone orders nothing."""

from collections.abc import Sequence

from vkvision.native import _native
from vkvision.runtime.memory import Block

# VkPipelineStageFlagBits and VkAccessFlagBits.
_COMPUTE, _TRANSFER, _HOST = 0x800, 0x1000, 0x4000
_SHADER_READ, _SHADER_WRITE, _TRANSFER_READ, _TRANSFER_WRITE, _HOST_READ = 0x20, 0x40, 0x800, 0x1000, 0x2000

_STAGES = _COMPUTE | _TRANSFER
_WRITES = _SHADER_WRITE | _TRANSFER_WRITE
_UNIFORM_READ = 0x8
_READS = _UNIFORM_READ | _SHADER_READ | _TRANSFER_READ


class Barriers:
    """Asks for a global barrier ahead of each command that depends on one since the last barrier.

    A barrier covers all that was submitted to the queue before it, so this spans sequences.
    """

    def __init__(self) -> None:
        self._stretch = 0  # how many barriers there have been

    def needed_before(
        self, reads: Sequence[Block], writes: Sequence[Block], sequence: _native.Sequence | None = None
    ) -> bool:
        """Take note of the next command, and tell whether it needs a barrier, which goes into `sequence`."""
        needed = self._depends(reads, writes)
        if needed and sequence:
            self.record(sequence)  # first, because it can fail
        self._stretch += needed
        self._mark(reads, writes)
        return needed

    def note_unknown(self, blocks: Sequence[Block]) -> None:
        """Take note of commands that may have done anything to these blocks."""
        self._mark((), blocks)

    def note_recorded(self, reads: Sequence[Block], writes: Sequence[Block]) -> None:
        """Take note of a barrier that was recorded unasked, and of the commands since."""
        self._stretch += 1
        self._mark(reads, writes)

    def _mark(self, reads: Sequence[Block], writes: Sequence[Block]) -> None:
        for block in reads:
            block.read_in = self._stretch
        for block in writes:
            block.written_in = self._stretch

    def _depends(self, reads: Sequence[Block], writes: Sequence[Block]) -> bool:
        for block in reads:
            if block.written_in == self._stretch:
                return True
        for block in writes:  # noqa: SIM110 (a generator would cost every call a microsecond)
            if self._stretch in (block.written_in, block.read_in):
                return True
        return False

    @staticmethod
    def record(sequence: _native.Sequence) -> None:
        """Make what follows wait for all that came before."""
        sequence.barrier(_STAGES, _WRITES, _STAGES, _READS | _WRITES)

    @staticmethod
    def before_host_read(sequence: _native.Sequence) -> None:
        """Make everything written so far visible to the CPU, which a fence alone does not."""
        sequence.barrier(_STAGES, _WRITES, _HOST, _HOST_READ)
