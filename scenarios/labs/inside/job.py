"""The state of a worker process, which serves one request at a time."""

import os
import signal
from collections.abc import Callable
from itertools import pairwise

stopped = False
wake = -1  # readable once `stopped`, for an instrument that sleeps in select
inside = ""  # the device that it has entered for good
spoiled = False  # it is unfit for another request
afterwards: list[Callable[[], None]] = []  # run once the answer is sent


def begin(keep: tuple[int, int]) -> None:
    global wake
    null = os.open("/dev/null", os.O_RDWR)
    for standard in (0, 1, 2):
        os.dup2(null, standard)
    for low, high in pairwise([2, *sorted(keep), 1 << 20]):
        os.closerange(low + 1, high)
    wake, waker = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(waker)
    signal.signal(signal.SIGTERM, _stop)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)


def _stop(*_: object) -> None:
    global stopped
    stopped = True
