"""Which device a Dask worker uses."""

from distributed import get_client, get_worker
from distributed.comm import get_address_host

from vkvision.device.discovery import take_turn
from vkvision.runtime.context import Context, current_context


def worker_context() -> Context:
    """Return this process's context. The workers of a machine with several GPUs take one each, in turn."""
    take_turn(_rank_on_host)
    return current_context()


def _rank_on_host() -> int:
    try:
        own = get_worker().address
    except ValueError:  # Dask's local schedulers have no workers
        return 0
    addresses = get_client().nthreads()
    return sum(other < own and get_address_host(other) == get_address_host(own) for other in addresses)
