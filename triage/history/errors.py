"""Picks the line that states an issue's real error, and tells when two such lines are equal."""

import hashlib
import re
from collections.abc import Iterator

_CHARACTERS_READ = 30_000
_LINES_READ = 40
_LONGEST_LINE = 300
_SHAPE_WORDS = 12
_TELLING_WORDS = 3

# One of these is in every line that the regexes below can match, and is far quicker to find.
_CUES = (
    *("err", "exception", "fail", "fatal", " fault", "\ne: ", "bug:", "panic", "undefined "),
    *("cannot ", "could not ", "unable to ", "not found", "no such ", "denied"),
    *("to overwrite", "depends:", "nothing provides"),
)
_STATES_AN_ERROR = re.compile(
    r"\b(?:[A-Z]\w*(?:Error|Exception): \S|BUG: |^E: |[A-Z]+_(?:STATUS_)?ERROR_[A-Z_]+"
    r"|(?i:(?:error|fatal|panic)(?: [A-Z]*\d+| ?[\[(][\w -]+[\])])?[:!] *\S"
    r"|assertion\b.* failed|undefined (?:reference|symbol)|trying to overwrite"
    r"|depends: .* but |nothing provides ))|\*ERROR\*"
)
# The next three are for a line in lower case, which is quicker than ignoring case.
_TELLS_OF_A_FAILURE = re.compile(
    r"\b(?:failed|failure|cannot|could not|unable to|not found|no such file|permission denied"
    r"|(?:segmentation|page|access|protection) fault|(?:fatal|internal) error|error(?! [a-z]))\b"
)
# These only pass on an error that another line states.
_PASSES_IT_ON = re.compile(
    r"dpkg(?:-deb)?: error|errors were encountered|returned an error code|make(?:\[\d+\])?: \*"
    r"|ld returned|command failed|exited.with.error|non-zero exit|errors? generated|build stopped"
    r"|configuring incomplete|cmake error at|held broken packages|unmet dependencies|^failed: "
    r"|compilation terminated|cannot create report|no apport report|failed to build"
    r"|exit (?:code|status)"
)
_SPEECH = re.compile(
    r"\b(?:i|my|we|our|me|thanks?|seems?|following|below|get(?:ting|s)?|fails|anyone)\b|\?\W*$"
    r"|\b(?:when|while) \w+ing \w+ (?:on|with)\b|\bthis is\b|\bfyi\b"
)
_QUOTE_END = re.compile(r"[`\"\u201d](?:[.,]| [a-z]|$)")
_SOURCE_CODE = re.compile(
    r"^(?:\d+ \||#|//|if\b|raise\b|throw\b|except\b|return\b|assert\b|File \"|at )"
    r"|[;{]$|<<|\bprint\w*\(|-Werror=?\S* -"
)
_LOOKS_LOGGED = re.compile(r"[\w\"')\]]: \S|^\[[ \d]")
_SIGN_OF_A_LOG = re.compile(r": |[\[!_]|[Ee]rror:|ERROR|ssertion|undefined|overwrite|provides")
_PREFIX = re.compile(
    r"^(?:\[[^\]]*\]+:? *|\*ERROR\* |(?:[\w-]+ )?[\da-f]{4}:[\da-f:.]+: |(?:amdgpu|kfd|NVRM): |"
    r"[\d:.TZ+-]{8,} +|[A-Z][a-z]{2} +\d+ [\d:]+ \S+ |kernel: "
    r"|\S+:\d+(?::\d+)?[:\]] +"
    r"|(?i:uncaught |fatal(?= error)|fatal:|error[:!]|err:|e:) *)+"
)
_PARTICULAR = re.compile(r"[/\\]|^(?:0x|v?\d)|\d[.:]\d|^[\da-f]{8,}$|^nil$")
_DEVICE = re.compile(r"/dev/[a-z]+")
_NUMBERED = re.compile(r"-\d+$|[.-]+$")
_FOLDERS = re.compile(r"(?<!\S)\S*[/\\]")
_NAME = re.compile(r"\b(?![\da-f]{8,}\b)[^\W\d]\w*(?:\.\d+)*")
_WORD = re.compile(r"\w(?:[\w./\\+-]|'(?=t\b)|:(?=[\d\\/]))*|/\S+")


def error_line(text: str) -> str:
    """The first line that states an error, or else the first log line that tells of a failure."""
    second_best = ""
    for line in _lines_with_a_cue(text[:_CHARACTERS_READ]):
        if stated := _STATES_AN_ERROR.search(line):
            if _SOURCE_CODE.search(line) or not says_what_failed(line):
                continue
            if not is_speech(line):
                return line
            quoted = _QUOTE_END.split(line[stated.start() :])[0]
            if not is_speech(quoted) and says_what_failed(quoted):
                second_best = second_best or quoted
        elif not second_best and _is_logged_failure(line):
            second_best = line
    return second_best


def is_speech(line: str) -> bool:
    return bool(_SPEECH.search(line.lower()))


def says_what_failed(line: str) -> bool:
    return len(message(line)) >= 12 and not _PASSES_IT_ON.search(line.lower())


def message(line: str) -> str:
    """Without the markup, time, place and level in front."""
    return _PREFIX.sub("", _unmarked(line.strip()))


def shape(line: str) -> str:
    """The same for lines that differ in case, punctuation, numbers, or from a path on."""
    kept: list[str] = []
    for word in _WORD.findall(message(line).lower()):
        if not is_particular(word):
            kept.append(_NUMBERED.sub("", word))
        elif device := _DEVICE.match(word):
            kept.append(device[0])
        elif "/" in word and len(kept) >= _TELLING_WORDS:
            break
        elif (name := word.rpartition("/")[2]) and not is_particular(name):
            kept.append(name)  # this early in the line, it is what the error is about
    return " ".join(kept[:_SHAPE_WORDS])


def wording(line: str) -> str:
    """Stricter than its shape: folders, numbers and addresses may differ, but no name."""
    return " ".join(_NAME.findall(_FOLDERS.sub("", message(line).lower())))


def is_particular(word: str) -> bool:
    """A path, number, version or address: it changes from one report to the next."""
    return bool(_PARTICULAR.search(word))


def cluster_id(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:6]


def _is_logged_failure(line: str) -> bool:
    is_failure = _LOOKS_LOGGED.search(line) and _TELLS_OF_A_FAILURE.search(line.lower())
    if not is_failure or is_speech(line) or _SOURCE_CODE.search(line):
        return False
    return says_what_failed(line)


def _lines_with_a_cue(text: str) -> Iterator[str]:
    # One byte for each character, so that places in it are places in the text.
    lower = f"\n{text}\n".encode("ascii", "replace").lower().decode()
    starts = set()
    for cue in filter(lower.__contains__, _CUES):
        end, left = 0, _LINES_READ
        while left and (place := lower.find(cue, end)) >= 0:
            left -= 1
            end = lower.find("\n", place + 1)
            starts.add((lower.rfind("\n", 0, place + 1), end - 1))
    for start, end in sorted(starts)[:_LINES_READ]:
        line = text[start : min(end, start + _LONGEST_LINE)]
        if _SIGN_OF_A_LOG.search(line):
            yield _unmarked(" ".join(line.split()))


def _unmarked(line: str) -> str:
    line = line.lstrip("> ").removeprefix("- ").removeprefix("* ")
    return line.lstrip('"').strip("` ").removeprefix("**").removesuffix("**")
