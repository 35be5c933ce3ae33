"""Worker processes on this computer.

loky starts them, because it does not run the caller's script again in each, so notebooks and
scripts need no main guard on any system. Each has a pipe of its own rather than a shared queue:
whichever end dies, even in mid-message, the other sees the pipe close and nothing hangs.
"""

import gc
import os
import pickle
import queue
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any

import cloudpickle
import loky
from loky.backend.process import LokyProcess

from noctule.errors import NoctuleError
from noctule.parallel.batches import Batch, Reply, run_batch

_BATCHES_PER_WORKER = 2
"""One in hand and one waiting, so that a worker is never idle while results are saved."""
_MOST_FAILED_STARTS = 5
_MOST_WORKERS_ON_WINDOWS = 61
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
_MALLOC = {
    "GLIBC_TUNABLES": f"glibc.malloc.trim_threshold={2**26}:glibc.malloc.mmap_threshold={2**23}"
    ":glibc.malloc.hugetlb=1"
}
"""On Linux, keep each file's memory for the next, and in large pages, which are quicker to find."""


class _Worker:
    def __init__(self) -> None:
        self.pipe, far_end = Pipe()
        env = _ONE_THREAD | _MALLOC
        self.process = LokyProcess(target=_serve, args=(far_end,), env=env, daemon=True)
        self.process.start()
        far_end.close()
        self.batches: deque[Batch] = deque()
        self.briefed = False
        self.ready = False

    def post(self, message: object) -> None:
        with suppress(OSError):  # If it has died, `receive` finds that out.
            self.pipe.send(message)

    def stop(self) -> None:
        self.pipe.close()
        self.process.terminate()
        self.process.join()


class Processes:
    def __init__(self, function: Callable[[Any], Any], workers: int | None) -> None:
        self._function = cloudpickle.dumps(function)
        self._most = workers or loky.cpu_count()
        if sys.platform == "win32":
            self._most = min(self._most, _MOST_WORKERS_ON_WINDOWS)
        self._workers: list[_Worker] = []
        self._failed_starts = 0

    def has_room(self) -> bool:
        return len(self._workers) < self._most or any(
            worker.ready and len(worker.batches) < _BATCHES_PER_WORKER for worker in self._workers
        )

    def send(self, batch: Batch) -> None:
        if len(self._workers) < self._most and all(worker.batches for worker in self._workers):
            self._workers.append(_Worker())
        worker = min(self._workers, key=lambda each: (len(each.batches), not each.ready))
        worker.batches.append(batch)
        if worker.ready:
            worker.post(batch.items)

    def receive(self) -> tuple[Batch, Reply | None]:
        while True:
            busy = {worker.pipe: worker for worker in self._workers if worker.batches}
            worker = busy[wait(list(busy))[0]]  # type: ignore[index]
            try:
                message = worker.pipe.recv()
            except EOFError, OSError:
                if lost := self._replace(worker):
                    return lost, None
                continue
            if isinstance(message, Reply):
                # It goes to the back, so that no worker is kept waiting by the others.
                self._workers.remove(worker)
                self._workers.append(worker)
                return worker.batches.popleft(), message
            # Nothing is sent until a worker listens, so that all of them start side by side.
            if not worker.briefed:
                worker.briefed = True
                worker.post(self._function)
            else:
                worker.ready, self._failed_starts = True, 0
                for batch in worker.batches:
                    worker.post(batch.items)

    def _replace(self, worker: _Worker) -> Batch | None:
        """Pass a dead worker's waiting batches on, and return the one that it had in hand."""
        self._workers.remove(worker)
        worker.stop()
        self._failed_starts += not worker.ready
        if self._failed_starts >= _MOST_FAILED_STARTS:
            raise NoctuleError(
                "Worker processes keep stopping as they start. Memory may be short: "
                "close other programs, or use fewer --workers."
            )
        lost = worker.batches.popleft() if worker.ready else None
        for batch in worker.batches:
            self.send(batch)
        return lost

    def close(self) -> None:
        while self._workers:
            self._workers.pop().stop()


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to deal with.
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, inbox), daemon=True).start()
    with suppress(ConnectionError):
        pipe.send("listening")
        gc.disable()  # Loading imports the libraries, whose many objects are never garbage.
        function = pickle.loads(inbox.get())
        gc.freeze()
        gc.enable()
        pipe.send("ready")
        while True:
            pipe.send(run_batch(function, inbox.get()))


def _listen(pipe: Connection, inbox: queue.SimpleQueue[Any]) -> None:
    """Take in messages while the work goes on, and end the process the moment its parent goes."""
    try:
        with suppress(EOFError, OSError):
            while True:
                inbox.put(pipe.recv())
    finally:
        os._exit(0)
