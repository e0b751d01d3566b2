"""The start of the bundled program. Nuitka compiles this into its executable."""

import os
import sys

# Where distributions keep their CA roots. An operator's private CA is there, and not among the bundled ones.
SYSTEM_ROOTS = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt")

sys.argv[0] = globals()["__compiled__"].original_argv0
sys.path += [sys.prefix, f"{sys.prefix}/vendor"]  # our code and the standard library, and the other libraries

# The bundled OpenSSL and zoneinfo would otherwise look in the folder where they were built.
roots = next(filter(os.path.exists, SYSTEM_ROOTS), f"{sys.prefix}/vendor/certifi/cacert.pem")
os.environ.setdefault("SSL_CERT_FILE", roots)
os.environ.setdefault("SSL_CERT_DIR", "/etc/ssl/certs")
os.environ.setdefault("OPENSSL_CONF", os.devnull)
os.environ.setdefault("CRYPTOGRAPHY_OPENSSL_NO_LEGACY", "1")
os.environ.setdefault("PYTHONTZPATH", "")

from appliance.cli.main import main  # noqa: E402

main()
