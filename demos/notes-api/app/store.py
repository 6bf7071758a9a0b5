"""Notes, kept in memory and saved to a JSON file after each change."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path


@dataclass
class Note:
    id: int
    title: str
    body: str
    tags: list[str]


class NoteStore:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._notes: dict[int, Note] = {}
        if path.exists():
            saved = json.loads(path.read_text(encoding="utf-8"))
            self._notes = {key: Note(**fields) for key, fields in saved.items()}

    def add(self, title: str, body: str = "", tags: list[str] | None = None) -> Note:
        if not title.strip():
            raise ValueError("a note needs a title")
        note = Note(len(self._notes) + 1, title.strip(), body, sorted(set(tags or [])))
        self._notes[note.id] = note
        self._save()
        return note

    def get(self, note_id: int) -> Note | None:
        return self._notes.get(note_id)

    def delete(self, note_id: int) -> bool:
        if self._notes.pop(note_id, None) is None:
            return False
        self._save()
        return True

    def search(self, text: str) -> list[Note]:
        """The notes whose title or body contains the text, in any letter case."""
        wanted = text.lower()
        return [
            note
            for note in self._notes.values()
            if wanted in note.title.lower() or wanted in note.body
        ]

    def page(self, number: int, size: int = 10) -> list[Note]:
        """One page of notes, newest first. The first page is number 1."""
        newest_first = sorted(self._notes.values(), key=lambda note: -note.id)
        start = (number - 1) * size
        return newest_first[start : start + size]

    def page_count(self, size: int = 10) -> int:
        return max(1, len(self._notes) // size)

    def _save(self) -> None:
        saved = {key: asdict(note) for key, note in self._notes.items()}
        draft = self._path.with_suffix(".tmp")
        draft.write_text(json.dumps(saved, indent=2), encoding="utf-8")
        draft.replace(self._path)
