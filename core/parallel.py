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


def parallel_map(work: Callable[[Item], Result], items: Sequence[Item], feedback: Feedback = LOG) -> list[Result]:
    """Apply `work` to every item, in order.

    Each thread takes one unbroken run of items, so that neighbours find their raster blocks already decoded.
    """
    done = itertools.count(1)
    stopped = threading.Event()

    def work_through(run: Sequence[Item]) -> list[Result]:
        results = []
        try:
            for item in itertools.takewhile(lambda _: not stopped.is_set(), run):
                results.append(work(item))
                feedback.progress(next(done) / len(items))
        except BaseException:
            stopped.set()
            raise
        return results

    cuts = [len(items) * core // CORES for core in range(CORES + 1)]
    with ThreadPoolExecutor(CORES) as pool:
        runs = pool.map(work_through, [items[start:end] for start, end in itertools.pairwise(cuts)])
        return list(itertools.chain.from_iterable(runs))
