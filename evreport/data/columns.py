"""The columns that a review needs, and finding them in a source's header."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from evreport.data.wording import as_text, listed, quoted
from evreport.errors import InputError, suggestion
from evreport.naming import setting
from evreport.settings import Settings

MOST_COLUMNS = 20_000


def plain_name(name: Any) -> str:
    return " ".join(as_text(name).lstrip("\ufeff").casefold().split())


@dataclass(frozen=True)
class Wanted:
    """Names as the user gave them. With none, every column is wanted."""

    names: tuple[str, ...] = ()
    numeric: frozenset[str] = frozenset()
    optional: frozenset[str] = frozenset()
    distinct: frozenset[str] = frozenset()
    """Those whose values are mostly different."""
    further: Callable[[Sequence[str]], list[str]] | None = None
    """Picks more columns from a header: those that may say who a row is about."""

    @classmethod
    def by(cls, settings: Settings, optional: Collection[str] = (), with_ids: bool = False) -> "Wanted":
        data = settings.data
        if not data.score or not data.truth:
            raise InputError(
                f"Name the scores' column with {setting('score', ...)} and the outcomes' with {setting('truth', ...)}, "
                "or let `evreport init SOURCE` propose them."
            )
        if plain_name(data.truth) in map(plain_name, data.score):
            raise InputError(f"{setting('score')} and {setting('truth')} both name {quoted(data.truth)}. Change one.")
        amounts = [*filter(None, [data.weight]), *settings.decision.amount_columns]
        needed = [data.score[0], *(data.key or [data.truth]), *amounts, *filter(None, [data.date])]
        names = tuple(dict.fromkeys([*data.score, *needed, *data.by, *([data.id] if data.id and with_ids else [])]))
        guess = data.model_copy(update={"id": None}).id_columns if with_ids else None
        guess = guess if data.id is None or data.id in optional else None
        distinct = frozenset([data.id] if data.id else [])
        return cls(names, frozenset([*data.score, *amounts]), frozenset(optional).difference(needed), distinct, guess)

    def only(self, names: Collection[str]) -> "Wanted":
        """Just these, and each of them needed, unless it was only picked from the header."""
        named = tuple(name for name in names if name in self.names) if self.names else tuple(names)
        return replace(self, names=named, optional=frozenset())

    def found(self, header: Sequence[Any]) -> int:
        """How many of the needed columns the header holds."""
        present = set(map(plain_name, header))
        return sum(plain_name(name) in present for name in self.names if name not in self.optional)

    def fits(self, header: Sequence[Any]) -> bool:
        return self.found(header) == len(self.names) - len(self.optional.intersection(self.names))

    def locate(self, header: Sequence[Any], where: str) -> dict[str, int]:
        """Each name's position. Spaces around a name never matter, and letter case only to tell two columns apart."""
        if len(header) > MOST_COLUMNS:
            raise InputError(f"{where} has {len(header):,} columns. Save a copy with at most {MOST_COLUMNS:,}.")
        typed, plain = [as_text(name) for name in header], [plain_name(name) for name in header]
        if not self.names:
            return {name: position for position, name in enumerate(typed) if name}
        positions = {}
        for name in self.names:
            alike = [position for position, each in enumerate(plain) if each == plain_name(name)]
            alike = [position for position in alike if typed[position] == as_text(name)] or alike
            if len(alike) > 1:
                twins = " and ".join(f"{quoted(typed[position])} (column {position + 1})" for position in alike[:5])
                raise InputError(f"{where} has {len(alike)} columns named {quoted(name)}: {twins}. Rename all but one.")
            if alike:
                positions[name] = alike[0]
            elif name not in self.optional:
                known = [each for each in typed if each]
                raise InputError(
                    f"{where} has no column {quoted(name)}.{suggestion(name, known)} "
                    f"Its columns are {listed(known, 40) or 'unnamed'}."
                )
        picked = self.further(typed) if self.further else []
        return positions | {name: typed.index(name) for name in picked if typed.index(name) not in positions.values()}

    def choose(self, headers: Mapping[str, Sequence[Any]], named: str | None, where: str, option: str) -> str:
        """Of several sheets or tables: the one that is named, or else the only one that holds the columns."""
        if not headers:
            raise InputError(f"{where} holds no table of rows. Save the scores and outcomes as columns of one table.")
        if named is not None:
            if chosen := [name for name in headers if name == named] or [
                name for name in headers if plain_name(name) == plain_name(named)
            ]:
                return chosen[0]
            raise InputError(
                f"{option} is {quoted(named)}, but {where} holds {listed(headers, 40)}.{suggestion(named, headers)}"
            )
        fitting = [name for name, header in headers.items() if self.fits(header)]
        if len(fitting) > 1:
            raise InputError(f"{where} holds several tables that fit: {listed(fitting, 40)}. Choose one with {option}.")
        return fitting[0] if fitting else max(headers, key=lambda name: self.found(headers[name]))

    def header_among(self, rows: Sequence[Sequence[Any]]) -> int:
        """The first row that holds the columns. Failing that, the likeliest header, for a message to list."""
        first = next((number for number, row in enumerate(rows) if self.fits(row)), None)
        if self.names and first is not None:
            return first

        def likelihood(number: int) -> tuple[int, int]:
            words = {cell for cell in rows[number] if isinstance(cell, str) and any(map(str.isalpha, cell))}
            return self.found(rows[number]), len(words)

        return max(range(len(rows)), key=likelihood)
