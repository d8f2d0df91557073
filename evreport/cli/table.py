"""evreport table"""

import argparse
from pathlib import Path

from evreport.cli.options import add_settings, settings_from
from evreport.settings import REVIEW_ONLY


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--legacy", action="store_true", help="give R's figures, defects included")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="save the four charts as .png, .svg or .pdf")
    add_settings(parser, without=(*REVIEW_ONLY, "report", "parity"))


def run(arguments: argparse.Namespace) -> int:
    from evreport.api.arrays import ThresholdResult
    from evreport.document.provenance import rows_sentence
    from evreport.files import write_atomically
    from evreport.reviews.threshold_tables import threshold_tables

    with settings_from(arguments) as settings:
        tables, row_counts = threshold_tables(settings, arguments.legacy)
    results = [ThresholdResult(**vars(table)) for table in tables]
    if arguments.plot:
        from evreport.render.figure import image_bytes

        write_atomically({arguments.plot: image_bytes(results[0].plot(), arguments.plot)})
    print(*results, "\n".join([f"Rows: {rows_sentence(row_counts)}", *row_counts.notes]), sep="\n\n")
    return 0
