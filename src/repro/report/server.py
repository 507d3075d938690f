"""Serve a report to this machine only."""

import errno
import logging
import sys
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path, PurePosixPath
from socketserver import TCPServer
from typing import Any
from urllib.parse import unquote

from repro.errors import UserError, describe
from repro.report.explorer import FOLDER
from repro.report.live import LiveReport

log = logging.getLogger(__name__)

HOST = "127.0.0.1"
# A page on another site could reach this server by pointing its own name at 127.0.0.1.
_OWN_NAMES = (HOST, "localhost", "[::1]")


class ReportServer(ThreadingHTTPServer):
    allow_reuse_address = sys.platform != "win32"  # there it would share a port that is in use
    request_queue_size = 64  # a page asks for all of its figures at once

    @classmethod
    def on(cls, port: int, folder: Path, live: LiveReport) -> "ReportServer":
        """Listen on `port`, or on any free one if it is in use."""
        handler = partial(_Handler, folder.resolve(), live)
        try:
            return cls((HOST, port), handler)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise UserError(f"--port {port}: {describe(error)} Choose another.") from error
        log.warning("Port %d is in use, so the report is served on another.", port)
        return cls((HOST, 0), handler)

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.server_address[1]}/"

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # HTTPServer also looks up the host's name, which can hang

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(error := sys.exception(), ConnectionError):  # a tab was closed
            log.warning("A request failed (%s).", describe(error or Exception()))


class _Handler(SimpleHTTPRequestHandler):
    """Answers with the report's files, except that the explorer's data come from `live`."""

    def __init__(self, folder: Path, live: LiveReport, *arguments: Any) -> None:
        self.folder, self.live = folder, live
        super().__init__(*arguments, directory=str(folder))

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        asked = PurePosixPath(unquote(path))
        if not self._is_allowed(asked):
            return
        if asked.parent == PurePosixPath("/", FOLDER) and asked.suffix == ".js":
            is_index = asked.stem == "index"
            self._send_script(self.live.index(query) if is_index else self.live.details(asked.stem))
            return
        if asked.suffix in ("", ".html") and asked.name != "runs.html":
            self._update_pages()
        del self.headers["If-Modified-Since"]  # its whole seconds would miss a quick change
        super().do_GET()

    def do_HEAD(self) -> None:
        if self._is_allowed(PurePosixPath(unquote(self.path.partition("?")[0]))):
            super().do_HEAD()

    def _is_allowed(self, asked: PurePosixPath) -> bool:
        """Whether to answer. If not, this sends the error."""
        host = self.headers.get("Host", "").lower()
        if host not in _OWN_NAMES and host.rpartition(":")[0] not in _OWN_NAMES:
            self.send_error(HTTPStatus.FORBIDDEN, f"Open this report as {HOST} or localhost")
            return False
        is_hidden = any(part.startswith(".") or "\0" in part for part in asked.parts)
        if is_hidden or not self._file().resolve().is_relative_to(self.folder):
            self.send_error(HTTPStatus.NOT_FOUND)
            return False
        return True

    def _file(self) -> Path:
        path = Path(self.translate_path(self.path))
        return path / "index.html" if path.is_dir() else path

    def _update_pages(self) -> None:
        try:
            self.live.update_pages()
        except (UserError, OSError) as error:
            log.warning("The report could not be brought up to date. %s", describe(error))

    def _send_script(self, script: str | None) -> None:
        if script is None:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        content = script.encode()
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "text/javascript")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def list_directory(self, path: Any) -> None:
        self.send_error(HTTPStatus.NOT_FOUND)

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")
        # The data are scripts, which a page on another site could otherwise load and read.
        self.send_header("Cross-Origin-Resource-Policy", "same-origin")
        super().end_headers()

    def log_message(self, format: str, *arguments: Any) -> None:
        pass
