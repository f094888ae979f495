"""Spreading work over the processor's cores. Threads suffice: GDAL, numpy and OpenCV release the interpreter."""

from __future__ import annotations

import itertools
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from .feedback import LOG, Feedback

Item = TypeVar("Item")
Result = TypeVar("Result")

# On a cluster, only those that the job was given.
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_this_thread = threading.local()


def parallel_map(work: Callable[[Item], Result], items: Sequence[Item], feedback: Feedback = LOG) -> list[Result]:
    """Apply `work` to every item, in order.

    Each thread takes one unbroken run of items, so that neighbours find their raster blocks already decoded.
    Work that is itself parallel gets its thread's share of the cores.
    """
    cores = getattr(_this_thread, "cores", CORES)
    threads = max(min(cores, len(items)), 1)
    done = itertools.count(1)
    stopped = threading.Event()

    def work_through(run: Sequence[Item]) -> list[Result]:
        results, _this_thread.cores = [], cores // threads
        try:
            for item in itertools.takewhile(lambda _: not stopped.is_set(), run):
                results.append(work(item))
                feedback.progress(next(done) / len(items))
        except BaseException:
            stopped.set()
            raise
        return results

    cuts = [len(items) * thread // threads for thread in range(threads + 1)]
    with ThreadPoolExecutor(threads) as pool:
        runs = pool.map(work_through, [items[start:end] for start, end in itertools.pairwise(cuts)])
        return list(itertools.chain.from_iterable(runs))
