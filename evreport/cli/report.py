"""evreport report"""

import argparse

from evreport.cli.options import add_settings, settings_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", action="append", default=[], metavar="FILE", help="a .pdf, .html, .json or .xlsx; repeat it"
    )
    parser.add_argument(
        "--email",
        action="append",
        nargs="?",
        metavar="ADDRESS|FILE",
        help="mail it as [email] says, in SOURCE or in this .toml file; addresses replace its recipients",
    )
    add_settings(parser)


def run(arguments: argparse.Namespace) -> int:
    from evreport.api.reports import REVIEW_FORMATS, Review, check_outputs
    from evreport.reviews.build import build_review

    with settings_from(arguments) as settings:
        outputs = check_outputs(arguments.output, REVIEW_FORMATS, settings)
        if arguments.email:
            from evreport.cli.run import printed_log
            from evreport.delivery.one_off import mail_option, send_once

            email = mail_option(settings.email, arguments.email)
        review = Review.of(build_review(settings))
    review.save(*arguments.output)
    print(review)
    print(f"\nWrote {', '.join(arguments.output)}" if arguments.output else "\nAdd -o review.pdf for the whole review.")
    if arguments.email:
        with printed_log():
            send_once(review, email, next((path for path, ending in outputs.items() if ending == "pdf"), None))
    return int(settings.report.fail_on is not None and review.reaches(settings.report.fail_on))
