"""evreport report"""

import argparse

from evreport.cli.options import add_settings, settings_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", action="append", default=[], metavar="FILE", help="a .pdf, .html, .json or .xlsx; repeat it"
    )
    add_settings(parser)


def run(arguments: argparse.Namespace) -> int:
    from evreport.api.reports import REVIEW_FORMATS, Review, check_outputs
    from evreport.reviews.build import build_review

    settings = settings_from(arguments)
    check_outputs(arguments.output, REVIEW_FORMATS, settings)
    review = Review.of(build_review(settings))
    review.save(*arguments.output)
    print(review)
    print(f"\nWrote {', '.join(arguments.output)}" if arguments.output else "\nAdd -o review.pdf for the whole review.")
    return int(settings.report.fail_on is not None and review.reaches(settings.report.fail_on))
