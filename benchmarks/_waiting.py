"""How long the service keeps another client waiting."""

import time
from concurrent.futures import ThreadPoolExecutor


def longest_wait_ms(omega, work):
    """Do the work, and return the longest that a trivial call took meanwhile."""
    waits = []
    with omega.client() as client, ThreadPoolExecutor(1) as pool:
        client.call("held list")
        working = pool.submit(work)
        while not waits or not working.done():
            start = time.perf_counter()
            client.call("held list")
            waits.append((time.perf_counter() - start) * 1000)
            time.sleep(0.002)
        working.result()
    return max(waits)
