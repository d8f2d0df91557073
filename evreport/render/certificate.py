"""A parity certificate as JSON, terminal text and a page."""

import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from evreport.render import format as fmt
from evreport.render import sentences
from evreport.render.strict_json import plain
from evreport.render.text import hanging
from evreport.settings.report import ReportSettings

if TYPE_CHECKING:
    from evreport.parity.certify import Certificate

FORMAT = 1


def certificate_dict(certificate: "Certificate") -> dict[str, Any]:
    total, row_counts = certificate.total, certificate.row_counts
    return plain(
        {
            "format": FORMAT,
            "verdict": certificate.verdict,
            "summary": certificate.summary,
            "defects": certificate.defects,
            "effects": certificate.effects,
            **vars(total),
            "largest_difference": total.largest_difference if total.compared else None,
            "parts": [{"part": name, **vars(part)} for name, part in certificate.parts.items()],
            "differences": certificate.differences,
            "limits": certificate.limits,
            "cases": certificate.cases,
            "script": {**vars(certificate.script), "is_reference": certificate.is_reference},
            "data": certificate.data,
            "score": certificate.score,
            "truth": certificate.truth,
            "rows": row_counts and row_counts.evaluated,
            "excluded": row_counts.excluded if row_counts else {},
            "arguments": certificate.arguments,
            "failure": certificate.failure,
            "r_output": certificate.r_output,
            "r_warnings": certificate.r_warnings,
            "versions": certificate.versions,
            "created": certificate.created.replace(microsecond=0),
        }
    )


def certificate_html(certificate: "Certificate", look: ReportSettings) -> str:
    from evreport.render.pages import render_html

    title = f"Parity with {certificate.script.name}"
    return render_html("certificate.html", look, title=title, certificate=certificate, say=sentences)


def certificate_text(certificate: "Certificate") -> str:
    paragraphs = [[_wrapped(f"{certificate.verdict.upper()}: {certificate.summary}")]]
    if certificate.r_output:
        paragraphs.append(["R said:", textwrap.indent(certificate.r_output, "  ")])
    if certificate.differences:
        paragraphs.append(["First differences:"])
        for cell in certificate.differences:
            paragraphs[-1] += [
                _wrapped(f"{cell.part}: {cell.figure}" + ("" if certificate.data else f" ({cell.case})"), "  "),
                _wrapped(f"R {cell.r}; evreport {cell.default}; legacy=True {cell.legacy}", "    "),
            ]
    if certificate.effects:
        paragraphs.append(["Defects, and their effect on this data:"])
        for effect in certificate.effects:
            cases = "" if certificate.data else f" in {fmt.plural(effect.cases, 'case')}, first “{effect.case}”"
            changes = f"{effect.defect} changes {fmt.plural(effect.figures, 'figure')}{cases}"
            paragraphs[-1] += [_wrapped(changes, "  "), _wrapped(effect.sentence, "    ")]
    if certificate.parts:
        paragraphs.append(_parts(certificate))
        paragraphs.append(["Not part of the comparison:", *(_wrapped(each, "  - ") for each in certificate.limits)])
    paragraphs.append([_wrapped(fact, f"{label + ':':<11}") for label, fact in _facts(certificate)])
    return "\n\n".join("\n".join(lines) for lines in paragraphs)


def _wrapped(text: str, first: str = "") -> str:
    return hanging(fmt.name(text, 2000), first)


def _parts(certificate: "Certificate") -> list[str]:
    rows = [["Figures", "Compared", "Not compared", "Differ", "Unexplained", "Largest gap"]]
    for name, part in {**certificate.parts, "All": certificate.total}.items():
        counts = map(fmt.count, (part.compared, part.not_compared, part.unlike_default, part.unexplained))
        rows.append([name, *counts, f"{part.largest_difference:.2g}" if part.compared else fmt.DASH])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        *("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows),
        "Differ: from evreport’s default. Largest gap: from legacy=True, or from the default where all agree.",
    ]


def _facts(certificate: "Certificate") -> Iterator[tuple[str, str]]:
    for label, origin in zip(("Script", "Data", "Outcomes"), (certificate.script, *certificate.data), strict=False):
        yield label, origin.name
        yield "SHA-256", origin.sha256 or fmt.DASH
    if certificate.row_counts:
        yield "Rows", sentences.rows(certificate.row_counts)
        yield "Call", f"scores = {certificate.score}, truth = {certificate.truth}, {certificate.call}"
    else:
        verdicts = "".join(f"; {cases:,} {verdict}" for verdict, cases in certificate.cases.items())
        yield "Data", f"evreport’s seeded battery of hard inputs{verdicts}"
    yield from (("R warned", warning) for warning in certificate.r_warnings)
    yield "Versions", ", ".join(f"{name} {number}" for name, number in certificate.versions.items())
