"""`python -m benchmarks [NAME ...]` prints the figures of those benchmarks, or of all."""

import importlib
import pkgutil
import sys
import tempfile
from pathlib import Path

MODULES = pkgutil.iter_modules([str(Path(__file__).parent)])
ALL = [module.name for module in MODULES if not module.name.startswith("_")]

for name in sys.argv[1:] or ALL:
    module = importlib.import_module(f"benchmarks.{name}")
    print(f"\n{name}: {module.__doc__.splitlines()[0]}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for figure in module.measure(Path(folder)):
            print(f"  {figure}", flush=True)
