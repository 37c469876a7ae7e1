"""Workers on a Dask cluster.

A worker's state lives in a Dask actor. A call is then one round trip, with no wait in the scheduler's queue; the state
is never moved or spilled; and Dask frees it when the client goes, however it goes.
"""

import io
import pickle
import time
import uuid
from collections.abc import Callable
from importlib.metadata import version
from typing import Any, NoReturn

from spl_framework.core.errors import InputError, PluginError, SplfError
from spl_framework.execution.workers import Pool, State, Wait, Worker, WorkerLost, dumps, serve
from spl_framework.registry.entries import OWN_DISTRIBUTION

CONNECT_SECONDS = 5
FIRST_WORKER_SECONDS = 10
NEXT_WORKER_SECONDS = 60
_POLL_SECONDS = 0.25
# Dask copies what it carries several times, on both sides and on the scheduler.
_SLICE = 2**21


class DaskPool(Pool):
    """A `Client` that the caller gave is left open. `sent` and `received` count bytes, without Dask's framing."""

    def __init__(self, scheduler: Any) -> None:
        try:
            from distributed import Client
            from distributed.comm.addressing import resolve_address
        except ImportError:
            raise InputError("a cluster needs Dask; install it with: pip install 'spl-framework[dask]'") from None
        self.owns_client = not isinstance(scheduler, Client)
        self.sent = self.received = 0
        self.known: dict[str, DaskWorker] = {}
        try:
            if isinstance(scheduler, str):
                resolve_address(scheduler)  # A client that fails on a malformed address hangs when it is collected.
            self.client: Any = (
                Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False) if self.owns_client else scheduler
            )
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"no Dask scheduler answers at {scheduler!r} ({error}); "
                "start one with `dask scheduler`, and give its address, as in tcp://127.0.0.1:8786"
            ) from None
        if self.client.status != "running" or self.client.asynchronous:
            raise InputError("the Dask client is closed or asynchronous; give an open, blocking one")

    def workers(self) -> list[Worker]:
        """The workers that are up now. If there is none, it waits a while for one."""
        patience = NEXT_WORKER_SECONDS if self.known else FIRST_WORKER_SECONDS
        deadline = time.monotonic() + patience
        while not (threads := self.threads()):
            if time.monotonic() > deadline:
                address = self.client.scheduler.address
                raise SplfError(f"the cluster has had no worker for {patience} s; start one: dask worker {address}")
            time.sleep(_POLL_SECONDS)
        self._check_versions([address for address in threads if address not in self.known])
        for address in threads:
            if address not in self.known or self.known[address].lost:
                self.known[address] = DaskWorker(self, address, threads[address])
        return [self.known[address] for address in sorted(threads)]

    def threads(self) -> dict[str, int]:
        """Each worker's address, with its number of threads."""
        try:
            if self.client.status == "running":
                return dict(self.client.nthreads())
        except (OSError, RuntimeError):
            pass
        raise SplfError("the Dask scheduler no longer answers; start it again, and repeat the command")

    def close(self) -> None:
        for worker in self.known.values():
            worker.close()
        if self.owns_client:
            self.client.close()

    def _check_versions(self, addresses: list[str]) -> None:
        own = version(OWN_DISTRIBUTION)
        # The standard library's function runs even on a worker that lacks this package.
        found = self.client.run(version, OWN_DISTRIBUTION, workers=addresses, on_error="return") if addresses else {}
        for address, theirs in found.items():
            if isinstance(theirs, ImportError) or (isinstance(theirs, str) and theirs != own):
                has = f"has {OWN_DISTRIBUTION} {theirs}" if isinstance(theirs, str) else f"lacks {OWN_DISTRIBUTION}"
                raise PluginError(f"worker {address} {has}; install version {own} there")


class DaskWorker(Worker):
    """Only the wait for an answer raises `WorkerLost`, so that the other workers still get their calls."""

    def __init__(self, pool: DaskPool, address: str, threads: int) -> None:
        from distributed import Actor

        self.pool, self.address, self.threads = pool, address, threads
        self.lost = self.started = False
        key = f"splf-{uuid.uuid4().hex}"
        # As bytes, the actor passes through a scheduler that cannot import this package.
        self.future = pool.client.submit(pickle.loads, pickle.dumps(_Actor()), key=key, workers=[address], actor=True)
        with pool.client.as_current():
            self.actor = Actor(_Actor, address, key)

    def submit(self, subject: str, function: Callable[..., Any], *arguments: Any) -> Wait:
        message = dumps((function, arguments), subject)
        self.pool.sent += len(message)
        try:
            *firsts, last = range(0, len(message), _SLICE)
            for start in firsts:
                self._exchange(message[start : start + _SLICE])()
            first_slice = self._exchange(message[last:], (subject, f"worker {self.address}"))
        except WorkerLost:
            return self._give_up

        def wait() -> Any:
            reply = bytearray(latest := first_slice())
            while len(latest) == _SLICE:
                reply += (latest := self._exchange(b"")())
            self.pool.received += len(reply)
            return pickle.loads(reply)

        return wait

    def _exchange(self, part: bytes, names: tuple[str, str] | None = None) -> Callable[[], bytes]:
        """Dask leaves a call's arguments and its answer in cycles, so both travel in lists that are then emptied."""
        envelope, first = [part], not self.started
        try:
            if first:
                self._await(self.future.exception)  # It waits for the actor, and fetches nothing.
                self.started = True
            pending = self.actor.exchange(first, envelope, names)
        except RuntimeError:
            self._give_up()

        def wait() -> bytes:
            answer = (self._await(pending.result) or self._give_up()).pop()
            envelope.clear()
            return answer

        return wait

    def close(self) -> None:
        if self.pool.client.status == "running":
            self.future.cancel()

    def _await(self, result: Callable[[float], Any]) -> Any:
        """Dask would try a dead worker's address for half a minute, but the scheduler knows at once."""
        while True:
            try:
                return result(_POLL_SECONDS)
            except TimeoutError as timeout:
                timeout.__traceback__ = None  # Dask keeps it in a cycle, and with it all the callers' arrays.
                if not (self.future.status == "finished" if self.started else self.address in self.pool.threads()):
                    self._give_up()
            except OSError:
                self._give_up()

    def _give_up(self) -> NoReturn:
        self.lost = True
        self.close()
        raise WorkerLost(self.address)


class _Actor:
    state: State | None = None

    def exchange(self, first: bool, envelope: list[bytes], names: tuple[str, str] | None) -> list[bytes]:
        """Take a slice of a message, which the `names` end, and give one of the reply.

        An actor that Dask made anew, after a restart at the same address, gives none.
        """
        if first:
            self.state, self.message, self.reply = {}, list[bytes](), io.BytesIO()
        if self.state is None:
            return []
        self.message += envelope
        if names:
            message, self.message = b"".join(self.message), []
            self.reply = io.BytesIO(serve(self.state, message, *names))
        return [self.reply.read(_SLICE)]
