"""A certificate as blocks, written once for its own page, a review's section and the terminal."""

from collections.abc import Iterator
from typing import Literal

from evreport.document import format as fmt
from evreport.document.blocks import (
    Banner,
    Block,
    Cell,
    Columns,
    Document,
    Fact,
    Facts,
    Heading,
    Stack,
    Table,
    Text,
    Verdict,
)
from evreport.document.provenance import made, rows_sentence
from evreport.parity.certify import Certificate
from evreport.parity.compare import Coverage, Difference

_COLOURS: dict[str, Verdict] = {"identical": "green", "explained": "amber", "different": "red", "not run": "grey"}


def certificate_document(certificate: Certificate) -> Document:
    lines = Columns([Text(words, "note") for words in ("Reviewed by", "Signature", "Date")], across=3)
    signatures = [Stack([lines], "signatures keep")] if certificate.parts else []
    return Document(
        f"Parity with {certificate.script.name}",
        f"Parity certificate · {fmt.day(certificate.created)}",
        {"parity": [Stack(list(certificate_blocks(certificate)), "certificate"), *signatures]},
    )


def certificate_blocks(certificate: Certificate, level: Literal[2, 3] = 2) -> Iterator[Block]:
    """`level` is that of its headings."""
    yield Banner(_COLOURS[certificate.verdict], certificate.verdict.capitalize(), fmt.name(certificate.summary, 600))
    if certificate.r_output:
        yield from (Heading("What R said", level), Text(certificate.r_output, "code"))
    if certificate.differences:
        yield Heading("First differences", level)
        yield Table(
            [_difference_row(cell, names_case=not certificate.data) for cell in certificate.differences],
            note="The first cell of each column that differs. legacy=True is what the original script gives, defects "
            "included.",
        )
    if certificate.effects:
        yield Heading("Defects, and their effect on this data", level)
    for effect in certificate.effects:
        cases = "" if certificate.data else f" in {fmt.plural(effect.cases, 'case')}, first “{effect.case}”"
        changes = Text(f"{effect.defect} changes {fmt.plural(effect.figures, 'figure')}{cases}", "strong")
        yield Stack([changes, Text(fmt.name(effect.sentence, 600))], "keep")
    if certificate.parts:
        held_to = "that default" if certificate.verdict == "identical" else "legacy=True, which has the known defects"
        yield Heading("What was compared", level)
        yield Table(
            [_coverage_row(*each) for each in (*certificate.parts.items(), ("All", certificate.total))],
            note="The script ran unmodified. Counts, labels and thresholds must be equal; other figures must agree "
            "within 1e-12 relative or 1e-14 absolute, and p-values and intervals within 1e-9 relative. “Differ” counts "
            f"figures unlike evreport’s default. The largest gap is from {held_to}.",
            strong=-1,
        )
        yield Heading("What was not part of the comparison", level)
        yield from (Text(fmt.name(limit, 600), "bullet") for limit in certificate.limits)
    yield Stack([Heading("What was run", level), Facts(list(_facts(certificate)))], "keep")


def _difference_row(cell: Difference, names_case: bool) -> dict[str, str]:
    figure = f"{cell.part}: {fmt.name(cell.figure, 70)}" + (f" ({cell.case})" if names_case else "")
    sides = {"R": cell.r, "evreport": cell.default, "legacy=True": cell.legacy}
    return {"Figure": figure} | {side: fmt.name(text, 26) for side, text in sides.items()}


def _coverage_row(name: str, part: Coverage) -> dict[str, Cell]:
    return {
        "Figures": name,
        "Compared": fmt.count(part.compared),
        "Not compared": fmt.count(part.not_compared),
        "Differ": fmt.count(part.unlike_default),
        "Unexplained": fmt.count(part.unexplained),
        "Largest gap": f"{part.largest_difference:.2g}" if part.compared else fmt.DASH,
    }


def _facts(certificate: Certificate) -> Iterator[Fact]:
    for label, origin in zip(("Script", "Data", "Outcomes"), (certificate.script, *certificate.data), strict=False):
        yield Fact(label, fmt.name(origin.name, 120), origin.sha256)
    if counts := certificate.row_counts:
        score, truth = fmt.name(certificate.score or ""), fmt.name(certificate.truth or "")
        yield Fact("Rows", " ".join([f"{rows_sentence(counts)}.", *counts.notes]))
        yield Fact("Call", f"scores = {score}, truth = {truth}, {certificate.call}")
    else:
        verdicts = "".join(f"; {cases:,} {verdict}" for verdict, cases in certificate.cases.items())
        yield Fact("Data", f"evreport’s seeded battery of hard inputs{verdicts}")
    yield from (Fact("R warned", fmt.name(warning, 300)) for warning in certificate.r_warnings)
    yield made(certificate.created, certificate.versions)
