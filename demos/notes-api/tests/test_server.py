import tempfile
import unittest
from pathlib import Path

from app.server import route
from app.store import NoteStore


class RouteTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.store = NoteStore(Path(folder.name) / "notes.json")

    def test_a_posted_note_can_be_fetched(self):
        status, note = route(self.store, "POST", "/notes", b'{"title": "Milk"}')
        self.assertEqual(status, 201)
        self.assertEqual(route(self.store, "GET", f"/notes/{note['id']}"), (200, note))

    def test_a_deleted_note_is_gone(self):
        self.store.add("Milk")
        route(self.store, "DELETE", "/notes/1")
        self.assertEqual(route(self.store, "GET", "/notes/1")[0], 404)

    def test_search_finds_a_title(self):
        self.store.add("Milk")
        self.store.add("Bread")
        _, found = route(self.store, "GET", "/notes?q=milk")
        self.assertEqual([note["title"] for note in found["notes"]], ["Milk"])
