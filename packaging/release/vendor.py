"""Cut the installed libraries down to what runs, as bytecode."""

import shutil
import sysconfig
from pathlib import Path

from layout import LIBRARIES, STRIP, TOOLCHAIN, VENDOR, remove, replace_with_bytecode, run

UNUSED = [
    ".done",
    ".lock",
    "bin",
    "include",
    "*.pth",
    "**/__pycache__",
    "**/tests",
    "**/*.pyi",
    "**/*.pyx",
    "**/*.pxd",
    "**/*.pxi",
    "**/*.a",
    "**/*.c",
    "**/*.cpp",
    "**/*.h",
    "frozenlist/*.so",  # aiohttp's lists of hooks work as well in Python, and without the C++ library's 2 MB
    "apsw/sqlite_extra_binaries",
    "hf_xet*",
    "olefile/olefile2.py",  # for Python 2
    "pypdfium2_cli",
    "pyswip*",
    "janus_swi/janus.pl",  # Were it newer than the compiled file, as after a copy, Prolog would try to write that.
    "numpy/f2py",
    "litellm/proxy/_experimental/out",
    "litellm/proxy/scalar",
    "litellm/proxy/swagger",
    "litellm/proxy/_lazy_openapi_snapshot.json",
    "onnxruntime/capi/libonnxruntime.so*",
    "onnxruntime/quantization",
    "onnxruntime/tools",
    "onnxruntime/transformers",
    # A chart is a PNG picture of bars or lines, in one font.
    "contourpy*",
    "fontTools/*Lib",
    "fontTools/**/*.so",
    "fontTools/pens",
    "fontTools/subset",
    "matplotlib/_qhull.*.so",
    "matplotlib/_tri.*.so",
    "matplotlib/backends/_tkagg.*.so",
    "matplotlib/backends/web_backend",
    "matplotlib/mpl-data/fonts/afm",
    "matplotlib/mpl-data/fonts/pdfcorefonts",
    "matplotlib/mpl-data/fonts/ttf/DejaVuSans?*.ttf",
    "matplotlib/mpl-data/fonts/ttf/DejaVuSerif*",
    "matplotlib/mpl-data/fonts/ttf/STIX*",
    "matplotlib/mpl-data/fonts/ttf/cm*",
    "matplotlib/mpl-data/images",
    "matplotlib/mpl-data/sample_data",
    "PIL/_avif.*.so",
    "PIL/_imagingcms.*.so",
    "PIL/_imagingft.*.so",
    "PIL/_imagingtk.*.so",
    "pillow.libs/libavif*",
    "pillow.libs/libbrotli*",
    "pillow.libs/libfreetype*",
    "pillow.libs/libharfbuzz*",
    "pillow.libs/liblcms2*",
    "pillow.libs/libpng*",
]
# strip would damage what a wheel's builder has run patchelf on.
PATCHED = ("numpy", "PIL")
# apprise finds its services by listing source files. pydantic looks for the source of each of acp's models, and of its
# own frames, which takes two seconds where there is none.
KEEP_SOURCE = ("acp", "apprise", "pydantic")
# These stay loaded in the service or its embedder, and run as well without their docstrings.
NO_DOCSTRINGS = ("aiohttp", "attr", "numpy", "onnxruntime", "tokenizers", "yaml", "yarl")
# Of AWS's four hundred services, litellm signs in to and calls these.
AWS_SERVICES = ("bedrock", "sagemaker-runtime", "signin", "sso", "sts")
# The wheel's build has an OpenSSL of its own inside. This one shares Python's: one to patch, and 5 MB less to run.
CRYPTOGRAPHY = "cryptography/hazmat/bindings/_rust.abi3.so"
# `make setup` compiles it, from the same janus and with the same Prolog.
COMPILED_JANUS = "janus_swi/janus.qlf"


def remove_unused() -> None:
    """Delete the files that nothing runs or reads."""
    for pattern in UNUSED:
        for path in list(VENDOR.glob(pattern)):
            remove(path)
    for service in list(VENDOR.glob("botocore/data/*")):
        if service.is_dir() and not service.name.startswith(AWS_SERVICES):
            remove(service)


def strip_native() -> None:
    """Take the symbols out of the extension modules."""
    native = [path for path in VENDOR.rglob("*.so") if not path.relative_to(VENDOR).parts[0].startswith(PATCHED)]
    run(STRIP, "--strip-unneeded", *native)


def replace_sources() -> None:
    """Put bytecode in the place of each source file, or beside it where the source must stay."""
    for name in NO_DOCSTRINGS:
        replace_with_bytecode(VENDOR / name, VENDOR, docstrings=False)
    replace_with_bytecode(VENDOR, VENDOR, kept=[VENDOR / name for name in KEEP_SOURCE])


def main() -> None:
    remove(VENDOR)
    shutil.copytree(LIBRARIES, VENDOR)
    remove_unused()
    shutil.copy(TOOLCHAIN / "lib/python3.11/site-packages" / CRYPTOGRAPHY, VENDOR / CRYPTOGRAPHY)
    shutil.copy(Path(sysconfig.get_path("platlib"), COMPILED_JANUS), VENDOR / COMPILED_JANUS)
    strip_native()
    replace_sources()


if __name__ == "__main__":
    main()
