"""A stand-in for the Hub on loopback. It serves folders as the repositories `us/<name>`."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = "c" * 40


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        name, rest = re.search(r"us/(\w+)(.*)", path).groups()
        files = {file.name: file.read_bytes() for file in (self.server.folder / name).iterdir()}
        if rest.startswith("/resolve/"):
            body = files.get(rest.split("/", 3)[3])
        elif rest.startswith("/tree/"):
            entries = [
                {"type": "file", "path": file, "size": len(data), "oid": _tag(data)}
                for file, data in files.items()
            ]
            body = json.dumps(entries).encode() if rest.count("/") == 2 else None
        else:
            siblings = [{"rfilename": file} for file in files]
            body = json.dumps({"id": f"us/{name}", "sha": COMMIT, "siblings": siblings}).encode()
        self.send_response(404 if body is None else 200)
        headers = {"X-Error-Code": "EntryNotFound"} if body is None else {"ETag": _tag(body)}
        headers |= {"X-Repo-Commit": COMMIT, "Content-Length": len(body or b"")}
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body or b"")
        self.server.asked.append((self.headers["User-Agent"], path))

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


def _tag(data):
    return hashlib.sha1(data).hexdigest()


@contextmanager
def hub_server(folder):
    """`asked` has each request's user agent and path, and `environment` points a process here."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.folder, server.asked = folder, []
        server.environment = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(folder / "home"),
            "HF_HUB_OFFLINE": "0",
        }
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
