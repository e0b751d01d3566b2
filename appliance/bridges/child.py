"""What a worker needs to live beside a peer's program, which it does not trust."""

import logging
import os
import re
import resource
import threading
import time

from appliance.errors import cause
from appliance.text import one_line

MAX_MEMORY = 256 << 20
MAX_TEXT = 4_000_000  # characters of one answer
_CONFINED = re.compile("Permission denied|not permitted|Read-only file system|EACCES|EPERM|EROFS|EAI_AGAIN")


class Stderr:
    """A pipe for the program's standard error, of which only the end is kept."""

    def __init__(self) -> None:
        self._ours, theirs = os.pipe()
        self.pipe, self._tail = os.fdopen(theirs, "w"), b""
        self._reader = threading.Thread(target=self._drain, daemon=True)
        self._reader.start()

    def explain(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        self.pipe.close()
        self._reader.join(0.2)
        why = one_line(cause(error), 300).rstrip(".") or type(error).__name__
        last_words = one_line(self._tail.decode(errors="replace")[-300:], 300)
        text = f"{why}. Its last words: {last_words.rstrip('.')}." if last_words else f"{why}."
        return text + " It has only what the operator granted it." * bool(_CONFINED.search(text))

    def _drain(self) -> None:
        while chunk := os.read(self._ours, 1 << 16):
            self._tail = (self._tail + chunk)[-1200:]


def guard_against_floods() -> None:
    """The SDKs buffer a line of any length, and log each bad one. Out of memory, they hang or crash."""

    def watch() -> None:
        while resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10 < MAX_MEMORY:
            time.sleep(0.25)
        os.write(2, b"\nThe peer floods its output.")
        os._exit(1)

    logging.disable()
    threading.Thread(target=watch, daemon=True).start()
