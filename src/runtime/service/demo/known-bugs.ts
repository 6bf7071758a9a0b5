/** The faults of demos/notes-api/app/store.py. `code` is text that occurs on the faulty line alone. */
export const BUGS = [
  {
    code: 'len(self._notes) + 1',
    severity: 'high',
    finding:
      'an id is reused after a delete. Add two notes, delete the first and add a third: it **overwrites** the second. Keep a counter that only rises.',
  },
  {
    code: '{key: Note(**fields)',
    severity: 'high',
    finding:
      'JSON turns the ids into strings, so after a restart `get` and `delete` find no saved note. Load them with `int(key)`.',
  },
  {
    code: 'len(self._notes) // size',
    severity: 'medium',
    finding: 'the count rounds down, so 11 notes make one page and the oldest is hidden. Round up.',
  },
  {
    code: 'wanted in note.body',
    severity: 'low',
    finding: 'the body is not lowered, so "Paris" in a body is never found. Use `note.body.lower()`.',
  },
] as const;

export const TEST_FILE = `import tempfile
import unittest
from pathlib import Path

from app.store import NoteStore


class NoteStoreTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.path = Path(folder.name) / "notes.json"
        self.store = NoteStore(self.path)

    def test_a_note_needs_a_title(self):
        with self.assertRaises(ValueError):
            self.store.add("  ")

    def test_tags_are_sorted_and_unique(self):
        note = self.store.add("Milk", tags=["shop", "food", "shop"])
        self.assertEqual(note.tags, ["food", "shop"])

    def test_pages_start_with_the_newest(self):
        for title in "abc":
            self.store.add(title)
        self.assertEqual([note.title for note in self.store.page(1, size=2)], ["c", "b"])

    def test_add_after_delete_keeps_other_notes(self):
        first = self.store.add("first")
        second = self.store.add("second")
        self.store.delete(first.id)
        self.store.add("third")
        self.assertEqual(self.store.get(second.id), second)

    def test_notes_survive_a_restart(self):
        note = self.store.add("Milk")
        self.assertEqual(NoteStore(self.path).get(note.id), note)

    def test_a_partial_page_is_counted(self):
        for number in range(11):
            self.store.add(f"note {number}")
        self.assertEqual(self.store.page_count(), 2)

    def test_search_ignores_case_in_the_body(self):
        note = self.store.add("Trip", "Train to Paris")
        self.assertEqual(self.store.search("Paris"), [note])
`;
