"""Splits the records that a paste ran together."""

import re

MAX_LINE = 4000
"""A longer line is examined in overlapping pieces of this size."""
_OVERLAP = 400

# TensorFlow 1.x and 2.x, absl, glog, and TensorFlow 0.x.
_LOGGER = (
    r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d+: [IWEF] "
    r"|[IWEF]\d{4} \d\d:\d\d:[\d.]+ +\d+ "
    r"|[IWEF](?<!: .) (?:\./|[a-zA-Z]:\\\S{0,80})?(?:tensorflow|external)[/\\]"
)
_TRACEBACK = (
    r"Traceback \(most recent call last\)|File [\"\u201c][^\"\u201d]{1,300}[\"\u201d], line \d"
    r"|During handling of the above|The above exception was"
)
_EXCEPTION = r"(?:[a-z_]\w*\.){0,8}[A-Z]\w*(?:Error|Exception):"
_ENDING = (
    r"(?:Segmentation fault|Aborted|Illegal instruction|Bus error) \(core dumped\)"
    r"|Killed$|(?:ERROR|WARNING|FAILED): |terminate called|Fatal Python error"
)
RECORD_START = re.compile(
    rf"\W{{0,4}}\b(?:[IWEF]\d{{3,4}} \d\d:\d\d:|{_LOGGER}|{_TRACEBACK}|(?=[\w.]+:){_EXCEPTION}"
    rf"|{_ENDING}|INFO:|\d{{4}}-\d\d-\d\d[ T]\d\d:)"
)
"""How a tool begins a line."""
_BURIED_START = re.compile(rf" (?=[TFDSABIKEWt])(?={_TRACEBACK}|{_ENDING})")
_BURIED_START_OR_LOGGER = re.compile(
    rf"(?<![\w.-])(?=[\dIWEF])(?={_LOGGER})|{_BURIED_START.pattern}"
)
_LOGGER_MARK = re.compile(r"[IWEF][ \d]")
_BURIED_EXCEPTION = re.compile(rf"(?<=[^:] )(?={_EXCEPTION})")
# A Windows path may hold a backslash and an n too, but not in these places.
_ESCAPED_BREAK = re.compile(r"last\):(?:\\r)?\\n|\\n +File |\\n(?:\d{4}-\d\d-|[IWEF]0000 |[\"']$)")
_BREAK = re.compile(r"\r\n?|\n|<br ?/?>")


def split_breaks(text: str) -> list[str]:
    """Split at the line breaks inside a JSON message, and those written as HTML."""
    return _BREAK.split(text) if "\n" in text or "\r" in text or "<br" in text else [text]


def split_run_together(text: str) -> list[str]:
    if len(text) <= 70:
        return [text]
    if "\\n" in text and _ESCAPED_BREAK.search(text):
        unescaped = text.replace('\\"', '"').replace("\\'", "'")
        records = re.split(r"(?<!\\)(?:\\r)?\\n", unescaped)
    else:
        has_logger = "] " in text and _LOGGER_MARK.search(text)
        records = (_BURIED_START_OR_LOGGER if has_logger else _BURIED_START).split(text)
    parts = []
    for record in records:
        is_traceback = record.startswith(("File ", "Traceback "))
        parts += _BURIED_EXCEPTION.split(record, 1) if is_traceback else [record]
    if len(text) <= MAX_LINE:
        return parts
    return [
        part[start : start + MAX_LINE]
        for part in parts
        for start in range(0, max(len(part) - _OVERLAP, 1), MAX_LINE - _OVERLAP)
    ]
