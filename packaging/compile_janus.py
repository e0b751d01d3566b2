"""Compile janus's Prolog into a `.qlf` file beside it, which Prolog then loads in its place.

Otherwise each worker would compile it as it starts, which is half of the time that starting Prolog takes.
"""

import importlib

from appliance.logic.worker import ENTRY
from appliance.sandbox import prolog

if __name__ == "__main__":
    prolog.start(ENTRY)  # In a plain `swipl`, the file would be compiled to start a Python of its own.
    importlib.import_module("janus_swi.janus").query_once("qcompile(library(janus))")
