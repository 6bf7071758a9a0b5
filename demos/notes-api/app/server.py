"""The HTTP routes over a NoteStore."""

from __future__ import annotations

import json
import sys
from dataclasses import asdict
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from app.store import NoteStore


def route(store: NoteStore, method: str, url: str, body: bytes = b"") -> tuple[int, object]:
    """The status and JSON value that answer one request."""
    parts = urlsplit(url)
    query = dict(parse_qsl(parts.query))
    collection, _, note_id = parts.path.strip("/").partition("/")
    if collection != "notes":
        return 404, {"error": "no such route"}

    if note_id:
        note = store.get(int(note_id))
        if note is None:
            return 404, {"error": "no such note"}
        if method == "DELETE":
            store.delete(note.id)
        return 200, asdict(note)

    if method == "POST":
        return 201, asdict(store.add(**json.loads(body)))
    if "q" in query:
        return 200, {"notes": [asdict(note) for note in store.search(query["q"])]}
    notes = store.page(int(query.get("page", 1)))
    return 200, {"notes": [asdict(note) for note in notes], "pages": store.page_count()}


def serve(store: NoteStore, port: int = 8000) -> None:
    class Handler(BaseHTTPRequestHandler):
        def answer(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            try:
                status, value = route(store, self.command, self.path, body)
            except (TypeError, ValueError) as error:
                status, value = 400, {"error": str(error)}
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(value).encode())

        do_GET = do_POST = do_DELETE = answer

    HTTPServer(("127.0.0.1", port), Handler).serve_forever()


if __name__ == "__main__":
    serve(NoteStore(Path(sys.argv[1])))
