"""A disk that fills up, and what a folder holds. Standard library only: tests in and out of QGIS use it."""

import resource
import signal
import sys
from contextlib import contextmanager


@contextmanager
def full_disk(room):
    """No file of this process may grow beyond `room` bytes."""
    limit, writes_bytecode = resource.getrlimit(resource.RLIMIT_FSIZE), sys.dont_write_bytecode
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    sys.dont_write_bytecode = True  # or a module that is imported meanwhile would be cached cut short
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limit[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
        sys.dont_write_bytecode = writes_bytecode


def files_in(folder):
    """The bytes of each file in a folder or below it, and None for each folder."""
    return {str(path.relative_to(folder)): path.read_bytes() if path.is_file() else None for path in folder.rglob("*")}
