"""One SQLite file a backlog: its issues, their results, and what was written to GitHub."""

import hashlib
import json
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from triage import files
from triage.errors import InputError
from triage.github.history import entry_from, reply_from
from triage.github.issues import Comment, Issue
from triage.history import archive
from triage.history.archive import Archive, post_error

VERSION = 2

# Scope of issues.thread
COMPLETE, LACKS_COMMENTS, IN_SWEEP = range(3)

_FORMAT_1 = """
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE issues (
    key INTEGER PRIMARY KEY,        -- its number, or its row in an export
    digest BLOB NOT NULL,           -- changes when the issue does
    is_wanted INTEGER NOT NULL,     -- passes the filters of the latest run
    thread INTEGER NOT NULL,
    created_at TEXT NOT NULL,
    fields TEXT NOT NULL            -- JSON, without the body and the comments
);
CREATE TABLE bodies (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE comments (key INTEGER, id INTEGER, body TEXT NOT NULL, PRIMARY KEY (key, id));
CREATE TABLE results (
    key INTEGER PRIMARY KEY,
    analyser TEXT NOT NULL,         -- a digest of the patterns, the classifier and the version
    verdict TEXT NOT NULL,
    family TEXT NOT NULL,
    cause TEXT NOT NULL,
    title TEXT NOT NULL,
    fatal_shape TEXT NOT NULL,
    report TEXT NOT NULL,
    settled TEXT NOT NULL DEFAULT ''  -- the answer that --apply has dealt with
);
CREATE TABLE writes (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL,
    time REAL NOT NULL,
    account TEXT NOT NULL,          -- whose token, on which API
    repository TEXT NOT NULL,
    number INTEGER NOT NULL,
    action TEXT NOT NULL,
    text TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'written'
);
"""

# Format 1 kept only the reporter's comments, so the next run lists and reads every issue again.
_FORMAT_2 = f"""
{archive.SCHEMA}
ALTER TABLE results ADD COLUMN error_line TEXT NOT NULL DEFAULT '';
ALTER TABLE bodies ADD COLUMN error_line TEXT NOT NULL DEFAULT '';
CREATE TABLE similar (key INTEGER PRIMARY KEY, issues TEXT NOT NULL);
CREATE TABLE answers (              -- what became of our own comment and label
    key INTEGER PRIMARY KEY,
    cause TEXT NOT NULL DEFAULT '',     -- as the comment names it
    comment TEXT NOT NULL DEFAULT '',   -- 'stands', 'gone', or empty if there was none
    label TEXT NOT NULL DEFAULT '',     -- likewise
    thumbs_up INTEGER NOT NULL DEFAULT 0,
    thumbs_down INTEGER NOT NULL DEFAULT 0,
    is_checked INTEGER NOT NULL DEFAULT 0  -- the label, since the issue last changed
);
UPDATE issues SET digest = x'';
DELETE FROM notes WHERE name IN ('listing', 'sweep');
"""
_STEPS = (_FORMAT_1, _FORMAT_2)
_NAMED_CAUSE = re.compile(r"<!-- cause: (\S+) -->")


class Stored(NamedTuple):
    key: int
    issue: Issue
    """With its body and its reporter's comments."""
    error_line: str
    """Of its opening post."""


class Result(NamedTuple):
    key: int
    analyser: str
    verdict: str
    family: str
    cause: str
    title: str
    fatal_shape: str
    """The key of its cluster, if no pattern explains it."""
    error_line: str
    report: str
    """JSON, with secrets masked."""


@dataclass
class Store:
    """Changes count once they are committed, so a kill loses only work that is done again."""

    db: sqlite3.Connection

    @property
    def archive(self) -> Archive:
        return Archive(self.db)

    def commit(self) -> None:
        self.db.commit()

    def note(self, name: str) -> Any:
        row = self.db.execute("SELECT value FROM notes WHERE name = ?", [name]).fetchone()
        return json.loads(row[0]) if row else None

    def set_note(self, name: str, value: object) -> None:
        self.db.execute("REPLACE INTO notes VALUES (?, ?)", [name, json.dumps(value)])

    def unwant_all(self) -> None:
        self.db.execute("UPDATE issues SET is_wanted = 0")

    def unwant(self, key: int) -> None:
        self.db.execute("UPDATE issues SET is_wanted = 0 WHERE key = ?", [key])

    def put(self, key: int, issue: Issue, thread: int = COMPLETE) -> None:
        """An issue that has not changed keeps its comments and its result."""
        fields = json.dumps(vars(issue) | {"body": "", "comments": []})
        comments = [
            f"{each.author} {each.url} {each.reactions} {each.body}" for each in issue.comments
        ]
        digest = hashlib.sha256("\0".join([fields, issue.body, *comments]).encode()).digest()[:16]
        known = self.db.execute("SELECT digest FROM issues WHERE key = ?", [key]).fetchone()
        if known == (digest,):
            self.db.execute("UPDATE issues SET is_wanted = 1 WHERE key = ?", [key])
            return
        if known:
            self.db.execute("DELETE FROM results WHERE key = ?", [key])
            self.db.execute("DELETE FROM comments WHERE key = ?", [key])
            self.archive.remove(key)
            self.doubt_answer(key)
        row = [key, digest, thread, issue.created_at, fields]
        self.db.execute("REPLACE INTO issues VALUES (?, ?, 1, ?, ?, ?)", row)
        body = [key, issue.body, post_error(issue.body)]
        self.db.execute("REPLACE INTO bodies VALUES (?, ?, ?)", body)
        self.archive.put(entry_from(key, issue))
        for position, comment in enumerate(issue.comments):
            self.put_comment(key, issue, replace(comment, id=position))

    def put_comment(self, key: int, issue: Issue, comment: Comment) -> None:
        if issue.is_reporters(comment):
            row = [key, comment.id, comment.body]
            self.db.execute("REPLACE INTO comments VALUES (?, ?, ?)", row)
        if reply := reply_from(comment, issue.repository):
            self.archive.put_reply(key, reply)
        elif comment.is_marked:
            up, down = (comment.reactions.get(name, 0) for name in ("+1", "-1"))
            self.put_answer(key, comment="stands", thumbs_up=up, thumbs_down=down)
            if named := _NAMED_CAUSE.search(comment.body):
                self.put_answer(key, cause=named[1])

    def doubt_answer(self, key: int) -> None:
        """Our comment counts as deleted until it is seen again."""
        self.db.execute(
            "UPDATE answers SET is_checked = 0, comment = replace(comment, 'stands', 'gone') "
            "WHERE key = ?",
            [key],
        )

    def issue(self, key: int) -> Issue:
        """Without its body and comments."""
        (fields,) = self.db.execute("SELECT fields FROM issues WHERE key = ?", [key]).fetchone()
        return Issue(**json.loads(fields))

    def stored(self, key: int) -> Stored:
        query = "SELECT fields, body, error_line FROM issues JOIN bodies USING (key) WHERE key = ?"
        fields, body, error_line = self.db.execute(query, [key]).fetchone()
        issue = Issue(**json.loads(fields))
        rows = self.db.execute("SELECT id, body FROM comments WHERE key = ? ORDER BY id", [key])
        issue.body = body
        issue.comments = [Comment(comment_id, issue.author, text) for comment_id, text in rows]
        return Stored(key, issue, error_line)

    def keys(self, thread: int) -> list[int]:
        query = "SELECT key FROM issues WHERE is_wanted AND thread = ? ORDER BY key"
        return [key for (key,) in self.db.execute(query, [thread])]

    def set_thread(self, keys: Iterable[int], thread: int) -> None:
        update = "UPDATE issues SET thread = ? WHERE key = ?"
        self.db.executemany(update, ((thread, key) for key in keys))

    def count(self) -> int:
        return int(self.db.execute("SELECT count(*) FROM issues WHERE is_wanted").fetchone()[0])

    def unanalysed(self, analyser: str) -> list[int]:
        query = """SELECT key FROM issues LEFT JOIN results USING (key)
            WHERE is_wanted AND analyser IS NOT ? ORDER BY key"""
        return [key for (key,) in self.db.execute(query, [analyser])]

    def has_results(self) -> bool:
        return self.db.execute("SELECT 1 FROM results").fetchone() is not None

    def has_result(self, key: int, analyser: str) -> bool:
        query = "SELECT 1 FROM results WHERE key = ? AND analyser = ?"
        return self.db.execute(query, [key, analyser]).fetchone() is not None

    def put_results(self, results: list[Result]) -> None:
        columns, marks = ", ".join(Result._fields), ", ".join("?" * len(Result._fields))
        self.db.executemany(f"REPLACE INTO results ({columns}) VALUES ({marks})", results)

    def put_similar(self, key: int, issues: str) -> None:
        self.db.execute("REPLACE INTO similar VALUES (?, ?)", [key, issues])

    def similar(self, key: int) -> list[dict[str, Any]]:
        row = self.db.execute("SELECT issues FROM similar WHERE key = ?", [key]).fetchone()
        return list(json.loads(row[0])) if row else []

    def put_answer(self, key: int, **columns: object) -> None:
        self.db.execute("INSERT OR IGNORE INTO answers (key) VALUES (?)", [key])
        changes = ", ".join(f"{name} = ?" for name in columns)
        self.db.execute(f"UPDATE answers SET {changes} WHERE key = ?", [*columns.values(), key])

    def select(self, columns: str, rest: str = "", *values: object) -> sqlite3.Cursor:
        """From the wanted issues and their results. `rest` goes on from a WHERE clause."""
        query = f"SELECT {columns} FROM issues JOIN results USING (key) WHERE is_wanted {rest}"
        return self.db.execute(query, values)


@contextmanager
def open_store(identity: str, *, is_offline: bool = False) -> Iterator[Store]:
    """The file stays locked, so that two runs never write the same thing to GitHub.

    A new file of an offline run holds only what its export can give again. It alone is written
    without waiting for the disk.
    """
    name = re.sub(r"[^\w-]+", "-", identity, flags=re.ASCII)[-40:].strip("-")
    digest = hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:12]
    path = files.user_folder("XDG_STATE_HOME", "~/.local/state") / f"{name}-{digest}.sqlite"
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}: check XDG_STATE_HOME") from None
    try:
        with closing(sqlite3.connect(path, timeout=1)) as db:
            is_hasty = is_offline and not path.stat().st_size
            db.execute("PRAGMA page_size = 16384")
            db.execute(f"PRAGMA synchronous = {'OFF' if is_hasty else 'NORMAL'}")
            db.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if not 0 <= version <= VERSION:
                raise InputError(
                    f"{path}: state of format {version}, and this triage reads {VERSION}: "
                    "upgrade triage, or move the file away"
                )
            if not is_hasty:  # a log would only write each new page twice
                db.executescript("PRAGMA journal_mode = WAL")
            if steps := "".join(_STEPS[version:]):
                db.executescript(f"BEGIN; {steps} PRAGMA user_version = {VERSION}; COMMIT")
            yield Store(db)
    except sqlite3.DatabaseError as error:
        if "locked" in str(error):
            raise InputError(f"{path}: another triage label is at work on this backlog") from None
        raise InputError(f"{path}: {error}: free the disk, or move the file away") from None
