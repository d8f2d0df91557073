"""Each analysis owns its result, its checks and the blocks that show it. A review runs those in this list."""

from evreport.analyses.base import Analysis
from evreport.analyses.bins import Bins
from evreport.analyses.calibration import Calibration
from evreport.analyses.comparison import ModelComparison
from evreport.analyses.completeness import Completeness
from evreport.analyses.data_quality import DataQuality
from evreport.analyses.decision import DecisionAnalysis
from evreport.analyses.parity import Parity
from evreport.analyses.ranking import Ranking
from evreport.analyses.segment_mix import SegmentMix
from evreport.analyses.segments import Segments
from evreport.analyses.stability import Stability

ANALYSES: list[type[Analysis]] = [
    DataQuality,
    Completeness,
    SegmentMix,
    DecisionAnalysis,
    Ranking,
    Calibration,
    ModelComparison,
    Segments,
    Stability,
    Bins,
    Parity,
]
"""In the order of their sections."""
