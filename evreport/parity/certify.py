"""From settings to a certificate: what was compared with R, with what result, and what was not compared."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from evreport.data.checking.rows import Rows
from evreport.data.evidence import Evidence, Origin, RowCounts
from evreport.data.load import load_rows
from evreport.data.wording import counted, listed, quoted
from evreport.errors import InputError
from evreport.naming import setting
from evreport.parity.battery import battery
from evreport.parity.case import Case, case_of, spelt
from evreport.parity.compare import MOST_DIFFERENCES, CaseResult, Coverage, Difference, Effect, ParityVerdict, compare
from evreport.parity.figures import Key
from evreport.parity.legacy import Defect, sorts_last
from evreport.parity.script import AT_THRESHOLD, BY_PROBABILITY, Script, arguments_of
from evreport.settings import Settings
from evreport.storable import json_bytes
from evreport.version import VERSION
from r_compat import REFERENCE, RError, Session

FORMAT = 1
# What no script in R can avoid: caret's arithmetic, and bin edges that are doubles where the scores are float32.
_OF_THE_REFERENCE = (Defect.DIGITS_LOST, Defect.ROWS_DROPPED_SILENTLY, Defect.EDGE_ROUNDING)
_MOST_OUTPUT_LINES = 20
_MOST_WARNINGS = 10
_NEVER_IN_R = "Figures that the script never had, such as calibration and expected value."


@dataclass(frozen=True)
class Certificate:
    script: Origin
    is_reference: bool
    """Whether the script is evreport's own, for want of the user's."""
    data: tuple[Origin, ...] = ()
    """Empty for the battery."""
    row_counts: RowCounts | None = None
    score: str | None = None
    truth: str | None = None
    arguments: Mapping[str, Any] = field(default_factory=dict)
    """As R was given them."""
    verdict: ParityVerdict = "not run"
    cases: Mapping[str, int] = field(default_factory=dict)
    """How many had each verdict."""
    parts: Mapping[str, Coverage] = field(default_factory=dict)
    effects: tuple[Effect, ...] = ()
    differences: tuple[Difference, ...] = ()
    limits: tuple[str, ...] = ()
    """Sentences on what was no part of the comparison."""
    failure: str | None = None
    """R's own message, where the verdict is "not run"."""
    r_output: str = ""
    """The last that R printed before it failed, with any message that is too long for the summary."""
    r_warnings: tuple[str, ...] = ()
    versions: Mapping[str, str] = field(default_factory=lambda: {"evreport": VERSION})
    created: datetime = field(default_factory=lambda: datetime.now(UTC))

    @property
    def defects(self) -> tuple[str, ...]:
        return tuple(effect.defect for effect in self.effects)

    @property
    def total(self) -> Coverage:
        return sum(self.parts.values(), Coverage())

    @property
    def call(self) -> str:
        """The arguments, as they would be typed in R."""
        return ", ".join(
            f"{name} = {quoted(value) if isinstance(value, str) else spelt(value)}"
            for name, value in self.arguments.items()
        )

    @property
    def summary(self) -> str:
        total = self.total
        name = "the reference script in R" if self.is_reference else self.script.name
        figures = f"{total.compared:,} figures compared"
        rest = f"; {total.not_compared:,} more could not be compared" if total.not_compared else ""
        if self.verdict == "identical":
            return f"evreport and {name} agree on all {figures}{rest}."
        if self.verdict == "explained":
            causes = f"one of {len(self.effects)} known defects" if len(self.effects) > 1 else "one known defect"
            return (
                f"evreport and {name} differ on {total.unlike_default:,} of {figures}, "
                f"and each difference is put down to {causes} in R{rest}."
            )
        if self.verdict == "different":
            return (
                f"evreport and {name} differ on {total.unexplained:,} of {figures}, "
                f"in ways that no known defect explains{rest}."
            )
        return f"Nothing was compared with {name}. {(self.failure or '').splitlines()[0].rstrip('.')}."

    def stored(self) -> dict[str, Any]:
        """Its JSON."""
        total, counts = self.total, self.row_counts
        same = ("verdict", "summary", "defects", "effects", "differences", "limits", "cases", "data", "score", "truth")
        from_r = ("arguments", "failure", "r_output", "r_warnings", "versions")
        document = {
            "format": FORMAT,
            **{key: getattr(self, key) for key in (*same, *from_r)},
            **vars(total),
            "largest_difference": total.largest_difference if total.compared else None,
            "parts": [{"part": name, **vars(part)} for name, part in self.parts.items()],
            "script": {"name": self.script.name, "sha256": self.script.sha256, "is_reference": self.is_reference},
            "rows": counts and counts.evaluated,
            "excluded": counts.excluded if counts else {},
            "created": self.created.isoformat(timespec="seconds"),
        }
        return dict(json.loads(json_bytes(document)))


def certify(settings: Settings, loaded: tuple[Rows, Evidence] | None = None) -> Certificate:
    """`loaded` is what `load_rows` gives. Bad input raises an error; a failure of R gives the verdict "not run"."""
    path = settings.parity.script or REFERENCE
    certificate = Certificate(_origin(path), is_reference=settings.parity.script is None)
    with ThreadPoolExecutor(1) as pool:
        # R starts while the rows are read.
        starting = pool.submit(Session, settings.parity.r_home, settings.parity.r_timeout)
        try:
            certificate, cases = _with_cases(certificate, settings, loaded)
            session = starting.result()
            tools = {"R": session.version, "rpy2": version("rpy2")}
            certificate = replace(certificate, versions={**tools, **certificate.versions})
            return _run(certificate, Script(session, path), cases)
        except RError as error:
            return _failed(certificate, error, path)
        finally:
            if not starting.exception():
                starting.result().close()


def _origin(script: Path) -> Origin:
    try:
        return Origin(script.name, hashlib.sha256(script.read_bytes()).hexdigest())
    except OSError as error:
        raise InputError(f"Cannot read the script {script}: {error.strerror}. Check its path.") from None


def _with_cases(
    certificate: Certificate, settings: Settings, loaded: tuple[Rows, Evidence] | None
) -> tuple[Certificate, list[Case]]:
    if loaded is None and settings.data.source is None:
        if unused := sorted((settings.data.model_fields_set | settings.decision.model_fields_set) - {"source"}):
            raise InputError(f"{setting(unused[0])} is set, but no source. Name one, or leave it out for the battery.")
        return certificate, battery()
    rows, evidence = loaded or load_rows(settings)
    case = case_of(settings, rows, evidence)
    described = replace(
        certificate,
        data=evidence.origins,
        row_counts=evidence.row_counts,
        score=case.name,
        truth=settings.data.truth,
        arguments=arguments_of(case),
        limits=tuple(_beyond_r(settings, evidence, case)),
    )
    return described, [case]


def _beyond_r(settings: Settings, evidence: Evidence, case: Case) -> Iterator[str]:
    data, decision = settings.data, settings.decision
    if left_out := evidence.row_counts.read - evidence.row_counts.evaluated:
        yield f"The {counted(left_out, 'row')} left out of the data: R was not given them."
    if others := [model.name for model in evidence.models[1:]]:
        yield f"The other models ({listed(others, 5)}): R was given only {quoted(case.name)}."
    if data.weight:
        yield f"The weights in {quoted(data.weight)}: the script takes none, so both sides counted each row once."
    if decision.amount_columns:
        yield "Values that differ by row: the script takes none, so both sides used a cost of 1 for each error."
    if decision.has_constraints:
        yield "The constraints on the threshold: both sides looked for the optimum without them."
    if data.by or data.date:
        yield "Segments and periods: the rows were compared as one whole."
    scale = data.scale_of(case.name)
    if scale.is_percent or scale.is_low:
        changes = ["divided by 100"] * scale.is_percent + ["negated"] * scale.is_low
        yield f"The scale of the scores: both sides were given scores and threshold {' and '.join(changes)}."
    if scale.ranks_only and case.default.scale.is_probability:
        yield "The bins by quantile: the script has none, so both sides binned the scores as probabilities."
    yield "How R would read the source: evreport read it once, and handed R the same numbers and labels."


def _run(certificate: Certificate, script: Script, cases: Sequence[Case]) -> Certificate:
    outcomes, limits = [], []
    warnings: list[str] = []
    for case in cases:
        try:
            recording = script.run(case)
            outcome = compare(case, recording, _OF_THE_REFERENCE if certificate.is_reference else None)
            if outcome.verdict == "not run":
                raise RError("The script gave no figure that evreport knows.")
        except RError as error:
            if len(cases) == 1:
                raise
            raise RError(f"On the case “{case.name}”: {error}", error.output) from None
        outcomes.append(outcome)
        warnings += recording.warnings
        if recording.positive_sorts_last != sorts_last(*case.labels) and not certificate.is_reference:
            limits.append("The order of the labels under legacy=True: this R sorts them otherwise, and was followed.")
    limits += [
        f"{name}: the script does not define it."
        for name in (AT_THRESHOLD, BY_PROBABILITY)
        if name not in script.routines
    ]
    verdicts = [outcome.verdict for outcome in outcomes]
    ranked: tuple[ParityVerdict, ...] = ("different", "explained", "identical")
    return replace(
        certificate,
        verdict=min(verdicts, key=ranked.index),
        cases={verdict: verdicts.count(verdict) for verdict in reversed(ranked) if verdict in verdicts},
        parts={name: sum((each.parts[name] for each in outcomes), Coverage()) for name in outcomes[0].parts},
        effects=_merged(effect for outcome in outcomes for effect in outcome.effects),
        differences=tuple(cell for outcome in outcomes for cell in outcome.differences)[:MOST_DIFFERENCES],
        limits=(*_unmatched(outcomes), *dict.fromkeys(limits), *certificate.limits, _NEVER_IN_R),
        r_warnings=tuple(dict.fromkeys(warnings))[:_MOST_WARNINGS],
        versions={**certificate.versions, **script.packages()},
    )


def _merged(effects: Iterable[Effect]) -> tuple[Effect, ...]:
    """One for each defect, with the sentence of the first case that shows it."""
    merged: dict[str, Effect] = {}
    for effect in effects:
        if first := merged.get(effect.defect):
            effect = replace(first, figures=first.figures + effect.figures, cases=first.cases + 1)
        merged[effect.defect] = effect
    return tuple(merged.values())


def _unmatched(outcomes: Sequence[CaseResult]) -> Iterator[str]:
    def names(part: str, keys: Iterable[Key]) -> str:
        return listed(dict.fromkeys(key.name for key in keys if key.part == part), 4)

    absent = [part for part in outcomes[0].parts if not any(each.parts[part].compared for each in outcomes)]
    if absent:
        yield f"What R did not yield: {'; '.join(absent)}."
    for part in outcomes[0].parts:
        lacking = [each for each in outcomes if each.parts[part].not_compared and part not in absent]
        if lacking and len(outcomes) > 1:
            yield f"{part}: R yielded none or only some of it in {counted(len(lacking), 'case')}."
        elif lacking:
            yield f"{part}: R did not yield {names(part, lacking[0].not_yielded)}."
        if extra := names(part, (key for each in outcomes for key in each.unknown)):
            yield f"{part}: evreport has nothing to set against R’s {extra}."


def _failed(certificate: Certificate, error: RError, script: Path) -> Certificate:
    """A certificate is passed around, so it names the script without its folders."""
    message, output = (text.replace(f"{script.absolute().parent}{os.sep}", "") for text in (str(error), error.output))
    message = _printable(message)[:2000] or "R raised an error."
    lines = _printable(f"{output}\n{message}" if "\n" in message else output).splitlines()[-_MOST_OUTPUT_LINES:]
    return replace(certificate, failure=message, r_output="\n".join(lines)[-4000:])


def _printable(text: str) -> str:
    return "".join(sign for sign in text.expandtabs() if sign.isprintable() or sign == "\n").strip()
