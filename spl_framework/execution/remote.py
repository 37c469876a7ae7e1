"""Keeping an object on a Dask worker and calling it.

The object lives in a Dask actor. A call is then one round trip, with no wait in the scheduler's queue; the object is
never moved or spilled; and Dask frees it when the client goes, however it goes.
"""

import pickle
import time
import uuid
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import cloudpickle

from spl_framework.core.errors import InputError, PluginError, SplfError
from spl_framework.execution.hosts import one_blas_thread
from spl_framework.registry.entries import OWN_DISTRIBUTION

CONNECT_SECONDS = 5
FIRST_WORKER_SECONDS = 10
NEXT_WORKER_SECONDS = 60
_POLL_SECONDS = 0.25


class WorkerLost(Exception):
    """The worker died or left, and what it held is gone."""


class Link:
    """A connection to a scheduler. A `Client` that the caller gave is left open.

    Attributes
    ----------
    sent, received
        The bytes of all calls and answers so far, without Dask's framing.
    """

    def __init__(self, scheduler: Any) -> None:
        try:
            from distributed import Client
            from distributed.comm.addressing import resolve_address
        except ImportError:
            raise InputError("a cluster needs Dask; install it with: pip install 'spl-framework[dask]'") from None
        self.owns_client = not isinstance(scheduler, Client)
        self.sent = self.received = 0
        self.known: dict[str, Worker] = {}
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

    def workers(self) -> list["Worker"]:
        """The workers that are up now. If there is none, it waits a while for one."""
        patience = NEXT_WORKER_SECONDS if self.known else FIRST_WORKER_SECONDS
        deadline = time.monotonic() + patience
        while not (threads := self.threads()):
            if time.monotonic() > deadline:
                address = self.client.scheduler.address
                raise SplfError(f"the cluster has had no worker for {patience} s; start one: dask worker {address}")
            time.sleep(_POLL_SECONDS)
        new = [address for address in threads if address not in self.known or self.known[address].lost]
        self._check_versions([address for address in new if address not in self.known])
        for address in new:
            self.known[address] = Worker(self, address, threads[address])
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
            worker.release()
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


class Worker:
    """One Dask worker, with the dictionary that it keeps for this client."""

    def __init__(self, link: Link, address: str, threads: int) -> None:
        from distributed import Actor

        self.link, self.address, self.threads = link, address, threads
        self.lost, self.calls = False, 0
        key = f"splf-{uuid.uuid4().hex}"
        # As bytes, the desk passes through a scheduler that cannot import this package.
        self.future = link.client.submit(pickle.loads, pickle.dumps(Desk()), key=key, workers=[address], actor=True)
        self.ready = False
        with link.client.as_current():
            self.actor = Actor(Desk, address, key)

    def send(self, subject: str, function: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
        """Start ``function(kept, *arguments)`` on the worker, and give a function that waits for the answer.

        `subject` names the plugins in the arguments, for messages. Only the waiting raises `WorkerLost`.
        """
        parcel = packed((function, arguments), subject)
        self.link.sent += len(parcel)
        try:
            if not self.ready:
                self._await(self.future.exception)  # It waits for the actor, and fetches nothing.
                self.ready = True
            pending = self.actor.serve(parcel, self.calls == 0, subject, self.address)
        except (WorkerLost, RuntimeError):
            return self._give_up
        self.calls += 1

        def answer() -> Any:
            if not (reply := self._await(pending.result)):
                self._give_up()
            self.link.received += len(reply)
            return pickle.loads(reply)

        return answer

    def release(self) -> None:
        if self.link.client.status == "running":
            self.future.cancel()

    def _await(self, result: Callable[[float], Any]) -> Any:
        """Dask would try a dead worker's address for half a minute, but the scheduler knows at once."""
        while True:
            try:
                return result(_POLL_SECONDS)
            except TimeoutError:
                alive = self.future.status == "finished" if self.ready else self.address in self.link.threads()
                if not alive:
                    self._give_up()
            except OSError:
                self._give_up()

    def _give_up(self) -> None:
        self.lost = True
        self.release()
        raise WorkerLost(self.address)


class Desk:
    """The worker's side."""

    def __init__(self) -> None:
        self.kept: dict[Any, Any] = {}
        self.used = False

    def serve(self, parcel: bytes, first: bool, subject: str, address: str) -> bytes:
        """Nothing is the answer of a desk that Dask made anew, after a restart at the same address."""
        if not (first or self.used):
            return b""
        self.used = True
        function, arguments = unpacked(parcel, subject, f"worker {address}")
        with one_blas_thread():
            return packed(function(self.kept, *arguments), subject)


def packed(value: Any, subject: str) -> bytes:
    try:
        return cloudpickle.dumps(value)
    except Exception as error:
        raise PluginError(
            f"{subject} or its samples cannot be pickled ({error}); run it with --jobs 1 and no --scheduler"
        ) from error


def unpacked(parcel: bytes, subject: str, place: str) -> Any:
    try:
        return pickle.loads(parcel)
    except Exception as error:
        raise PluginError(
            f"{subject} cannot be loaded on {place} ({type(error).__name__}: {error}); "
            "install the same version of the plugin there"
        ) from error
