"""Words on where the rows came from, which reviews and certificates share."""

from collections.abc import Mapping
from datetime import datetime

from evreport.data.evidence import NOT_FINAL, OUTSIDE_PERIOD, UNKNOWABLE, LeftOut, RowCounts
from evreport.document import format as fmt
from evreport.document.blocks import Fact


def _places(left_out: LeftOut) -> str:
    shown = left_out.places[:3]
    return f" ({', '.join(shown)}{', …' if left_out.rows > len(shown) else ''})" if shown else ""


def rows_sentence(counts: RowCounts) -> str:
    """It always adds up."""
    if not counts.left_out:
        return f"{fmt.count(counts.read)} read and evaluated; none left out"
    faulty = dict(counts.left_out)
    sums = [f"{fmt.count(counts.read)} read", f"{fmt.count(counts.evaluated)} evaluated"]
    for reason in (OUTSIDE_PERIOD, *NOT_FINAL):
        if set_aside := faulty.pop(reason, None):
            sums.append(f"{fmt.count(set_aside.rows)} {'whose ' * (reason == UNKNOWABLE)}{reason}")
    if not faulty:
        return ", ".join(sums)
    sums.append(f"{fmt.count(sum(each.rows for each in faulty.values()))} left out")
    causes = "; ".join(f"{reason}: {fmt.count(each.rows)}{_places(each)}" for reason, each in faulty.items())
    return f"{', '.join(sums)}. {causes[0].upper()}{causes[1:]}"


def made(created: datetime, versions: Mapping[str, str]) -> Fact:
    tools = ", ".join(f"{name} {number}" for name, number in versions.items())
    return Fact("Made", f"{fmt.day(created)}, {created:%H:%M} UTC, with {tools}")
