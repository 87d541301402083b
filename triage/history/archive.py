"""The digests of a repository's threads, in two SQLite tables."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from triage.history.errors import error_line, shape
from triage.history.fingerprint import fingerprint
from triage.history.replies import Ending, Reply, ending, solving_reply
from triage.history.words import linked_numbers, title_words, visible, words

SCHEMA = """
CREATE TABLE entries (
    key INTEGER PRIMARY KEY, repository TEXT, number INTEGER, created_at TEXT, author TEXT,
    title TEXT, url TEXT, state TEXT, state_reason TEXT, title_words TEXT, post_words TEXT,
    post_links TEXT, fingerprint INTEGER, ending TEXT, solution INTEGER, solution_url TEXT,
    voices TEXT, reply_links TEXT, reply_words TEXT, recurring_words TEXT
);
CREATE TABLE replies (
    key INTEGER, id INTEGER, author TEXT, url TEXT, praise INTEGER, text TEXT, links
    TEXT, PRIMARY KEY (key, id)
);
CREATE TABLE unsettled (key INTEGER PRIMARY KEY);  -- entries that lag behind their replies
"""

_LINKS = "number, post_links || ' ' || reply_links"
_POST_CHARACTERS = 700
_REPLIES_READ = 40
_MOST_LINKS = 50
# Put in front of each word of an error's shape, it makes one word of them, which no text has.
_ERROR_MARK = "!"


class Entry(NamedTuple):
    """One thread. Lists of words, numbers and logins are joined by spaces."""

    key: int
    repository: str
    number: int
    created_at: str
    author: str
    title: str
    url: str
    state: str
    state_reason: str
    title_words: str
    post_words: str
    """The last may stand for its error, which is thus searched and counted like a word."""
    post_links: str
    fingerprint: int
    ending: Ending
    solution: int | None = None
    """The id of the reply that solved it."""
    solution_url: str = ""
    voices: str = ""
    """Who replied."""
    reply_links: str = ""
    reply_words: str = ""
    recurring_words: str = ""
    """Those that several replies use. They are not in `reply_words`."""

    @property
    def error_word(self) -> str:
        return "".join(self.post_words.partition(_ERROR_MARK)[1:])

    @property
    def error(self) -> str:
        """The shape of the post's error, if it has one."""
        return self.post_words.partition(_ERROR_MARK)[2].replace(_ERROR_MARK, " ")


class Post(NamedTuple):
    repository: str
    number: int
    created_at: str
    author: str
    title: str
    url: str
    state: str
    state_reason: str


@lru_cache(maxsize=1)  # a backlog's store asks too
def post_error(body: str) -> str:
    return error_line(visible(body))


def entry_for(key: int, post: Post, body: str) -> Entry:
    """As it is before any reply."""
    title, line = title_words(post.title[:_POST_CHARACTERS]), post_error(body)
    error = "".join(_ERROR_MARK + word for word in shape(line).split())
    body = visible(body)
    return Entry(
        key,
        *post,
        title_words=" ".join(title),
        post_words=" ".join([*words(body[:_POST_CHARACTERS]), error]),
        post_links=" ".join(map(str, linked_numbers(body, post.repository)[:_MOST_LINKS])),
        fingerprint=fingerprint(title, body, line),
        ending=ending(post.state, post.state_reason, None, []),
    )


def with_replies(entry: Entry, replies: list[Reply]) -> Entry:
    solution = solving_reply(entry.author, entry.state, replies)
    uses = Counter(chain.from_iterable(words(each.text) for each in replies[:_REPLIES_READ]))
    links = dict.fromkeys(link for each in replies for link in each.links.split())
    return entry._replace(
        ending=ending(entry.state, entry.state_reason, solution, replies),
        solution=solution.id if solution else None,
        solution_url=solution.url if solution else "",
        voices=" ".join(sorted({each.author for each in replies} - {entry.author, ""})),
        reply_links=" ".join(list(links)[:_MOST_LINKS]),
        reply_words=" ".join([word for word, count in uses.items() if count == 1]),
        recurring_words=" ".join([word for word, count in uses.items() if count > 1]),
    )


@dataclass
class Archive:
    db: sqlite3.Connection

    def put(self, entry: Entry) -> None:
        """Its replies stay."""
        self._write(entry)
        self.db.execute(
            "REPLACE INTO unsettled SELECT key FROM replies WHERE key = ? LIMIT 1", [entry.key]
        )

    def put_reply(self, key: int, reply: Reply) -> None:
        self.db.execute("REPLACE INTO replies VALUES (?, ?, ?, ?, ?, ?, ?)", [key, *reply])
        self.db.execute("REPLACE INTO unsettled VALUES (?)", [key])

    def remove(self, key: int) -> None:
        for table in ("entries", "replies", "unsettled"):
            self.db.execute(f"DELETE FROM {table} WHERE key = ?", [key])

    def settle(self) -> None:
        """Brings each entry in line with its replies."""
        query = "SELECT id, author, url, praise, text, links FROM replies WHERE key = ?"
        for (key,) in self.db.execute("SELECT key FROM unsettled").fetchall():
            if entry := self.get(key):
                self._write(
                    with_replies(entry, sorted(map(Reply._make, self.db.execute(query, [key]))))
                )
        self.db.execute("DELETE FROM unsettled")

    def get(self, key: int) -> Entry | None:
        row = self.db.execute("SELECT * FROM entries WHERE key = ?", [key]).fetchone()
        return Entry._make(row) if row else None

    def entries(self, keys: list[int]) -> Iterator[Entry]:
        return map(Entry._make, self._in_order("entries.*", keys))

    def links(self, keys: list[int]) -> Iterator[tuple[int, str]]:
        """Each issue's number, and the numbers that its thread links."""
        return self._in_order(_LINKS, keys)

    def entries_before(self, key: int) -> Iterator[Entry]:
        query = "SELECT * FROM entries WHERE key < ? ORDER BY key"
        return map(Entry._make, self.db.execute(query, [key]))

    def links_before(self, key: int) -> list[tuple[int, str]]:
        query = f"SELECT {_LINKS} FROM entries WHERE key < ? ORDER BY key"
        return self.db.execute(query, [key]).fetchall()

    def _in_order(self, columns: str, keys: list[int]) -> sqlite3.Cursor:
        # A cross join makes the list the outer loop, and so keeps its order.
        query = f"SELECT {columns} FROM json_each(?) CROSS JOIN entries ON entries.key = value"
        return self.db.execute(query, [str(keys)])

    def _write(self, entry: Entry) -> None:
        self.db.execute(f"REPLACE INTO entries VALUES ({', '.join('?' * len(entry))})", entry)
