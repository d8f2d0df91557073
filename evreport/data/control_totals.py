"""A few sums that tell one set of rows from another, whatever their order, their format or their engine."""

import zlib

import numpy as np

from evreport.data.evidence import Evidence
from evreport.metrics.tally import dot

# Odd, and without a pattern in its bits, so that near scores get unrelated factors.
_SCATTER = np.uint64(0x9E3779B97F4A7C15)


def control_totals(evidence: Evidence) -> list[float]:
    """For each class, its weight and its amounts, each row times a factor that its score and segment decide.

    Archives compare these across releases, so they must never change.
    """
    totals = np.zeros((3, 2))
    groups = [("", evidence.tallies), *((f"{each.column}={each.value}", each.tallies) for each in evidence.segments)]
    groups += [("unlabelled", (evidence.unlabelled,))] if evidence.unlabelled else []
    for name, tallies in groups:
        for model, tally in enumerate(tallies):
            salt = np.uint64(zlib.crc32(f"{model} {name}".encode(errors="replace")))
            for block in tally.blocks():
                # Seven digits are enough, and a file that was saved again may not keep more.
                bits = block.scores.clip(-1e38, 1e38).astype(np.float32).view(np.uint32)
                factors = 1 + ((bits ^ salt) * _SCATTER) / 2.0**64
                amounts = (block.sums[key] for key in ("flagged", "passed") if key in block.sums)
                for row, by_class in enumerate([(block.tp, block.fp), *amounts]):
                    totals[row] += [dot(np.diff(running), factors) for running in by_class]
    gathered = (total for each in evidence.accumulators for total in each.control_totals())
    return [*map(float, totals.flat), evidence.row_counts.open_positives, len(evidence.days), *gathered]
