"""The short comment that an issue gets."""

import re
from collections.abc import Iterator

from triage.render import phrases
from triage.render.markdown import bullets, fenced, fix_blocks, links, prose
from triage.render.secrets import masked, masked_report
from triage.report import Finding, Report
from triage.rules.cache import load_rulebook

WITHDRAWAL = "The diagnosis that stood here no longer applies to this issue, so it is withdrawn."
ASKING = "**One thing would help:**"
THANKS = "Thank you for adding what was asked for here."
# Away from its log, a shorter line such as "False" or "Aborted (core dumped)" says nothing.
_MIN_SUPPORTING_WORDS = 4


def advice(
    report: Report,
    *,
    with_fix: bool,
    with_question: bool,
    own_fix: bool = False,
    follow_up: str = "",
) -> str:
    """The first finding, or else why the messages are harmless."""
    report = masked_report(report)
    if report.findings:
        blocks = list(_cause(report.findings[0]))
        if with_question:
            blocks.append(bullets("To settle it", report.next_steps))
        if with_fix:
            blocks += [*_remedy(report, own_fix=own_fix), prose(masked(follow_up))]
    else:
        notices = [f"{each.title}. {each.explanation}" for each in report.harmless]
        blocks = [bullets("The messages in this log are safe to ignore", notices[:5])]
    return "\n\n".join(filter(None, blocks))


def unsupported(stated: str, reply: str) -> str:
    """The reply is the maintainers' own Markdown, and stays live."""
    return f"**Not supported:** {prose(stated)}\n\n{reply.strip()}"


def question(text: str) -> str:
    return f"{ASKING} {prose(text)}"


def shortened(text: str, limit: int) -> str:
    """As many whole paragraphs as fit in `limit` bytes. No code block is left open."""
    if len(text.encode(errors="replace")) <= limit:
        return text
    kept, fence, size = [""], "", 0
    for line in text.split("\n"):
        if (size := size + len(line.encode(errors="replace")) + 1) > limit:
            break
        if opening := re.match("`{3,}(?!.*`)", line):
            fence = "" if line == fence else fence or opening[0]
        kept[-1] += f"{line}\n"
        if not (line or fence):
            kept.append("")
    whole = "".join(kept[:-1]).partition("<details>")[0]
    return f"{whole}The rest is too long for a comment."


def signature(opt_out_label: str, footer: str) -> str:
    """The footer is the maintainers' own Markdown, and stays live."""
    label = prose(f"`{opt_out_label}`")
    notice = (
        f"This is an automatic answer from triage and may be wrong. The label {label} stops it."
    )
    return f"<sub>{notice}</sub>\n\n{footer}".strip()


def _cause(finding: Finding) -> Iterator[str]:
    lead = "Cause" if finding.certainty == "diagnosed" else "Possible cause"
    yield f"**{lead}:** {prose(finding.title)}"
    # Without line numbers, so that an edit elsewhere in the issue leaves the comment as it is.
    quotes = [phrases.short_quote(each.text) for each in finding.evidence]
    supporting = [each for each in quotes[1:] if len(each.split()) >= _MIN_SUPPORTING_WORDS]
    yield fenced(quotes[:1] + supporting[:1])
    yield prose(finding.explanation)


def _remedy(report: Report, *, own_fix: bool) -> Iterator[str]:
    finding = report.findings[0]
    for fix in finding.fixes[:1]:
        yield from fix_blocks("Fix", fix)
        # With nothing to run on an unsupported card, the error will stay.
        if not fix.check and (fix.commands or finding.family != "gpu-unsupported"):
            yield "Check: run it again, and see that the quoted line is gone."
    if not own_fix:
        for fix in phrases.fixes_shown(finding)[1:]:
            yield from fix_blocks("Or", fix)
    elif others := finding.fixes[1:]:
        yield "<details><summary>Other ways to fix it</summary>"
        for fix in others:
            yield from fix_blocks("Or", fix)
        yield "</details>"
    if documentation := [url for url in phrases.documentation(finding) if _fits(url, report)]:
        yield f"See {links(documentation)}"


def _fits(address: str, report: Report) -> bool:
    """A pattern's sources include other programs' and vendors' guides, which do not apply."""
    if report.environment.get("vendor") == "amd" and "nvidia" in address.lower():
        return False
    finding, framework = report.findings[0], str(report.environment.get("framework", ""))
    said = [framework, finding.title, *(each.text for each in finding.evidence)]
    said += [text for fix in finding.fixes[:1] for text in (fix.summary, *fix.commands)]
    subjects = re.findall(load_rulebook().vocabulary.remarks["guide_subject"], address.lower())
    return all(name in " ".join(said).lower() for name in subjects)
