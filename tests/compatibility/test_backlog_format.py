"""The first release's backlog database, brought to the present format."""

import sqlite3
from contextlib import closing
from pathlib import Path

from triage.backlog.store import VERSION, open_store

DUMP = Path(__file__).with_name("release-1") / "backlog.sql"


def test_every_row_outlives_the_migration(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with open_store("backlog"):
        (path,) = tmp_path.rglob("*.sqlite")
    path.unlink()
    with closing(sqlite3.connect(path)) as db:
        db.executescript(DUMP.read_text("utf-8"))
        queries = []
        for table in ("issues", "bodies", "comments", "results", "writes"):
            columns = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
            queries.append(f"SELECT {', '.join(sorted(set(columns) - {'digest'}))} FROM {table}")
        before = [db.execute(query).fetchall() for query in queries]

    for _ in range(2):
        with open_store("backlog") as store:
            assert store.db.execute("PRAGMA user_version").fetchone() == (VERSION,)
            assert [store.db.execute(query).fetchall() for query in queries] == before
            assert "out of memory" in store.stored(1).issue.body
    with open_store("backlog") as store:
        # Format 1 lacks the replies, so an issue that has not changed is read again too.
        assert store.note("listing") is None
        store.put(1, store.stored(1).issue)
        assert store.archive.get(1).title == store.issue(1).title
