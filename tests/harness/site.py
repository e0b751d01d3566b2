"""A web server on loopback, for the pages and APIs that tests need."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Site(ThreadingHTTPServer):
    """A page is a body, or (status, headers, body), or a function of the request that gives either."""

    daemon_threads = True

    def __init__(self, tls=None, host="127.0.0.1", default="<p>A page.</p>"):
        super().__init__((host, 0), _Handler)
        self.socket = tls.wrap_socket(self.socket, server_side=True) if tls else self.socket
        self.address = f"{host}:{self.server_port}"
        self.base = f"{'https' if tls else 'http'}://{self.address}"
        self.pages, self.default, self.seen = {}, default, []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def url(self, host, path="/"):
        return f"http://{host}:{self.server_port}{path}"

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(self)
        page = self.server.pages.get(self.path.partition("?")[0], self.server.default)
        page = page(self) if callable(page) else page
        status, headers, body = page if isinstance(page, tuple) else (200, {}, page)
        kind = "text/html"
        if isinstance(body, dict | list):
            kind, body = "application/json", json.dumps(body)
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in ({"Content-Type": kind, "Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        """Requests are kept on the server, not printed."""
