"""Masks tokens, passwords and user names in text that is about to be posted or saved."""

import re
from dataclasses import replace
from functools import cache, lru_cache

from triage import files
from triage.report import Evidence, Finding, Report

MASK = "***"
_SHORTEST_TOKEN = 16
"""After its prefix."""

_NAME = (
    r"(?:pass(?:word|wd|phrase)|[_-]pwd?|(?-i:_PASS)|(?:db|sql|smtp|proxy|user|admin)[_-]?pass"
    r"|secret|(?P<random>token|credentials?|(?:api|access|secret|account|private)[_-]?key))"
)
_NAMED = re.compile(
    rf"(?i)(?<![\w-])(?P<name>[\w-]{{0,60}}?{_NAME})"
    r"""(?P<sign>["']?[ \t]{0,8}[:=](?![:=])[ \t]{0,8}| )"""
)
_VALUE = re.compile(r"""(?!\$[{(A-Z])(?:"[^"]+"|'[^']+'|["']?[^\s"'`]+)""")
# The secret is what follows one of these.
_INTRODUCED = re.compile(
    r"""(?i)(?:\bbearer|authorization["']?[:=] ?["']?(?:basic|token|bearer)?)"""
    r" +(?P<a>[\w.~+/=-]{8,})"
    r"""|[?&](?:sig|key|[\w-]{0,20}signature)=(?P<b>[^\s"'`]+)"""
    r"""|(?:\blogin|authtoken)(?: --[\w-]+)*[ (](?:key=)?["']?(?P<c>(?=[\w-]*\d)[\w-]{20,})"""
    r"|(?:\blogin\b.{0,100}|sshpass) -p ?(?![$-])(?P<d>\S+)"
    r"|\bcurl .{0,200}?(?:-u|--user) [^\s:]+:(?!\$)(?P<e>\S+)"
    r"|PRIVATE KEY-----(?P<f>.+)|hooks\.slack\.com/(?P<g>\S+)"
)
_SIGN_OF_A_SECRET = re.compile("pass|pw|secret|token|cred|key|bearer|auth|sig|login|curl |slack")
_NO_SECRET = re.compile(
    r"(?i)\W*(?:none|null|nil|true|false|not?|is|expired|invalid|incorrect|required|missing|empty"
    r"|unset|denied|failed|str|optional\b.*|<.*>|\[\w+\]|)\W*"
)
_WORD_OR_CODE = re.compile(r"\W*(?:[A-Za-z]?[a-z_.]{1,40}|[A-Z_]{1,20}|\d{0,7}|[\w.]+[(\[].*)\W*")
_TOKENIZER = re.compile(r"(?i)(?:pad|[be]os|unk|sep|cls|mask|start|end|next|image|per)_token$")
_URL_LOGIN = re.compile(r"(?<=://)[^\s/]{1,500}(?=@)")

_SHARED_ACCOUNT = r"(?!(?:runner|ubuntu|jovyan|user|ec2-user|linuxbrew|Public|Shared)(?![\w.-]))"
_HOME = re.compile(
    rf"(?<!://)(?:/home\d*/|/Users/){_SHARED_ACCOUNT}(?P<unix>\w[\w.@-]*)"
    rf"|(?i::\\+Users\\+){_SHARED_ACCOUNT}"
    r"(?P<windows>\w[\w .@~-]{0,40}(?=[\\>])|\w[\w.@~-]*)"
    r"|(?<![^\s)\[])(?P<prompt>[\w.-]{1,40}@[\w.-]{1,80})"
    r"(?=:[~/][^\s$#]*[$#] | [\w~.-]+\][$#] )"
)


@lru_cache(maxsize=4096)  # a backlog repeats the same advice and titles
def masked(text: str) -> str:
    text = _without_tokens(text)
    if _SIGN_OF_A_SECRET.search(text.lower()):
        text = _without_named(_INTRODUCED.sub(_hide_group, text))
    return _without_user_names(text) if "home" in text or "sers" in text or "@" in text else text


def masked_report(report: Report) -> Report:
    """A copy in which all that may hold words of the log is masked."""
    return replace(
        report,
        findings=list(map(_finding, report.findings)),
        harmless=[
            replace(each, title=masked(each.title), explanation=masked(each.explanation))
            for each in report.harmless
        ],
        environment={
            name: masked(value) if isinstance(value, str) else list(map(masked, value))
            for name, value in report.environment.items()
        },
        next_steps=list(map(masked, report.next_steps)),
        fatal_line=_evidence(report.fatal_line) if report.fatal_line else None,
        skipped=list(map(masked, report.skipped)),
    )


def _finding(finding: Finding) -> Finding:
    return replace(
        finding,
        title=masked(finding.title),
        explanation=masked(finding.explanation),
        evidence=list(map(_evidence, finding.evidence)),
        fixes=[
            replace(
                fix,
                summary=masked(fix.summary),
                commands=list(map(_command, fix.commands)),
                check=_command(fix.check),
            )
            for fix in finding.fixes
        ],
    )


def _command(command: str) -> str:
    """It must still run: a `password=` there is the pattern's own, and the shell knows the home."""

    def own_home(match: re.Match[str]) -> str:
        before = command[: match.start()]
        is_whole_path = match["unix"] and before[-1:] in ' ="' + ":" * ("PATH=" in before)
        is_expanded = before.count("'") % 2 == 0
        return "$HOME" if is_whole_path and is_expanded else _hide_group(match, "YOUR_NAME")

    return _HOME.sub(own_home, _without_tokens(command))


def _hide_group(match: re.Match[str], mask: str = MASK) -> str:
    """The match without the last group that took part in it."""
    start, end = match.span(match.lastindex or 0)
    return match.string[match.start() : start] + mask + match.string[end : match.end()]


def _without_named(text: str) -> str:
    pieces, done = [], 0
    for match in _NAMED.finditer(text):
        value = _VALUE.match(text, match.end()) if match.start() >= done else None
        if value and _is_secret(match, value[0][:200]):
            pieces += [text[done : value.start()], MASK]
            done = value.end()
    return "".join(pieces) + text[done:]


def _without_user_names(text: str) -> str:
    """A name may come again in the same path, as in `.cache/bazel/_bazel_NAME`."""
    for name in {home["unix"] for home in _HOME.finditer(text) if home["unix"]}:
        text = re.sub(rf"(?<=[_-]){re.escape(name)}(?=/)", MASK, text)
    return _HOME.sub(_hide_group, text)


def _is_secret(match: re.Match[str], value: str) -> bool:
    name = match["name"]
    is_flag = name.startswith("--")
    if (match["sign"] == " " and not is_flag) or _TOKENIZER.search(name):
        return False
    # A password may be a word, and so may what a variable or a flag is set to. A token is not.
    may_be_a_word = not match["random"] or is_flag or (name.isupper() and "=" in match["sign"])
    return not (_NO_SECRET if may_be_a_word else _WORD_OR_CODE).fullmatch(value)


def _without_tokens(text: str) -> str:
    text = _URL_LOGIN.sub(MASK, text) if "@" in text else text
    if max(map(len, text.split()), default=0) <= _SHORTEST_TOKEN:
        return text
    return _token().sub(lambda token: MASK if _looks_random(token[1]) else token[0], text)


def _looks_random(text: str) -> bool:
    return any(
        len(part) >= 8 and not (part.isalpha() and part[1:].islower())
        for part in re.split(r"[^A-Za-z0-9]", text)
    )


@cache
def _token() -> re.Pattern[str]:
    lines = files.SECRET_PREFIXES.read_text(encoding="utf-8").splitlines()
    prefixes = [re.escape(each) for line in lines if line[:1] != "#" for each in line.split()]
    # The boundary is checked after each prefix, which lets the search skip ahead to one.
    starts = "|".join(rf"{each}(?<![A-Za-z0-9]{each})" for each in prefixes)
    return re.compile(rf"(?:{starts})([\w+=.~-]{{{_SHORTEST_TOKEN},}})")


def _evidence(evidence: Evidence) -> Evidence:
    return Evidence(masked(evidence.source), evidence.line, masked(evidence.text))
