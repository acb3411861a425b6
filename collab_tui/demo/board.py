"""A stand-in for collabd's web board, on a loopback port."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        built_at = time.time() // 3 * 3
        board = {
            "epoch": built_at,
            "goal": {
                "title": "Digitise the map room",
                "acceptance": {"scanned": "pass", "indexed": "fail"},
            },
            "labor": [
                {"line": "scans", "state": "idle", "done": 1, "total": 1},
                {"line": "index", "state": "gap", "done": 0, "total": 1},
            ],
            "tasks": {
                "M1": {"state": "done", "line": "scans"},
                "M2": {"state": "pending", "line": "index"},
            },
        }
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(board).encode())

    def log_message(self, *_: object, **__: object) -> None:
        """Log nothing, because the dashboard is using the terminal."""


class _Server(HTTPServer):
    def handle_error(self, *_: object, **__: object) -> None:
        """Ignore errors, because the dashboard may hang up in the middle of a response."""


class BoardServer:
    """Serves the board at `url` from a background thread until it is closed."""

    def __init__(self) -> None:
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.2,), daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
