"""Where a study's runs are carried out. Each run has one thread, so a worker needs one core."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from pmbgnp.common.errors import InputError
from pmbgnp.common.extras import need
from pmbgnp.evolution.studies.jobs import (
    Job,
    OtherReleaseError,
    RunResult,
    failure,
    perform,
    release,
)

Finished = Iterator[tuple[Job, tuple[RunResult, str]]]
Executor = Callable[[Sequence[Job]], Finished]  # yields each job as soon as it is done

CONNECT_SECONDS = 5


def local_executor(workers: int) -> Executor:
    """Run jobs in local processes. A thread minds each, so a crash is laid to the run in it."""
    own, stopping = threading.local(), threading.Event()
    pools: list[ProcessPoolExecutor] = []

    def in_process(job: Job, retries: int = 1) -> tuple[RunResult, str]:
        if not hasattr(own, "pool"):
            own.pool = ProcessPoolExecutor(
                1, multiprocessing.get_context("spawn"), _end_with_parent
            )
            pools.append(own.pool)
        try:
            return own.pool.submit(perform, job).result()  # type: ignore[no-any-return]
        except OtherReleaseError:
            raise InputError("pmbgnp was changed while the study ran; run it again") from None
        except BrokenProcessPool as error:
            del own.pool
            again = retries and not stopping.is_set()
            return in_process(job, retries - 1) if again else failure(error)

    def execute(jobs: Sequence[Job]) -> Finished:
        others, threads = multiprocessing.active_children(), ThreadPoolExecutor(workers)
        try:
            waiting = {threads.submit(in_process, job): job for job in jobs}
            for future in as_completed(waiting):
                yield waiting.pop(future), future.result()
        finally:
            stopping.set()
            threads.shutdown(wait=False, cancel_futures=True)
            for process in set(multiprocessing.active_children()) - set(others):
                process.terminate()
            for pool in pools:
                pool.shutdown()

    return execute


def _end_with_parent() -> None:
    def watch() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent deals with Ctrl-C
    threading.Thread(target=watch, daemon=True).start()


def dask_executor(address: str) -> Executor:
    distributed = need("distributed", "dask")

    def execute(jobs: Sequence[Job]) -> Finished:
        try:
            client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
        with client:
            _check_workers(client)
            futures = client.map(_perform_wrapped, [_OpaqueJob(job) for job in jobs], pure=False)
            waiting = dict(zip(futures, jobs, strict=True))
            del futures  # a worker holds a result for as long as its future lives
            for future in distributed.as_completed(waiting, loop=client.loop):
                if future.status == "cancelled":
                    raise ConnectionError(f"lost the scheduler at {address}; run again to carry on")
                try:
                    outcome = future.result()
                except OtherReleaseError as error:
                    raise _mismatch("a worker", error) from None
                except distributed.KilledWorker as error:
                    outcome = failure(error)
                yield waiting.pop(future), outcome

    return execute


class _OpaqueJob:
    """Hides a job from Dask, which would look inside a tuple for the names of other tasks."""

    def __init__(self, job: Job) -> None:
        self.job = job


def _perform_wrapped(wrapped: _OpaqueJob) -> tuple[RunResult, str]:
    return perform(wrapped.job)


def _check_workers(client: Any) -> None:
    def its_release() -> str:  # nested, so that it travels whole to a worker without the package
        from pmbgnp.evolution.studies import jobs

        return jobs.release()

    answers = client.run(its_release, on_error="return")
    for worker, answer in answers.items():
        if answer != release():
            raise _mismatch(f"the worker {worker}", answer if isinstance(answer, str) else "")
    if not answers:
        print("The scheduler has no workers yet; waiting for them.", file=sys.stderr)


def _mismatch(worker: str, found: object) -> InputError:
    has = f"pmbgnp {found}" if found else "no pmbgnp that can run studies"
    return InputError(f"{worker} has {has}, and this machine {release()}; install the same there")
