"""Waiting for a condition."""

import time

PROGRAM_SECONDS = 45


def wait_until(condition, describe, timeout=PROGRAM_SECONDS):
    """Returns the first true value of `condition()`. `describe()` words the failure."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"after {timeout} s, {describe()}"
        time.sleep(0.05)
    return value
