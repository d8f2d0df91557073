"""Data as it really arrives. Each scenario draws its rows, reviews them, and says whether the review is right.

A sound scenario gives instead one entry for each review that it makes: whether that review stayed free of alarms.
"""

from benchmarks.scenarios import complaints, one_off, scheduled, sound_data
from benchmarks.scenarios.common import FAULTS, SOUND

__all__ = ["FAULTS", "SOUND", "complaints", "one_off", "scheduled", "sound_data"]
