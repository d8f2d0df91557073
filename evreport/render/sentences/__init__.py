"""A review in words. Pages, mail, JSON and the terminal all say the same."""

from evreport.render.sentences.advising import advice, threshold_facts
from evreport.render.sentences.claims import finding
from evreport.render.sentences.summary import coverage, examined, headline, key_figures, reasons, rows, worth
from evreport.render.sentences.terms import constraints, threshold

__all__ = [
    "advice",
    "constraints",
    "coverage",
    "examined",
    "finding",
    "headline",
    "key_figures",
    "reasons",
    "rows",
    "threshold",
    "threshold_facts",
    "worth",
]
