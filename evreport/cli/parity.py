"""evreport parity"""

import argparse

from evreport.cli.options import add_settings, settings_from
from evreport.errors import OutsideError
from evreport.settings import NOT_FOR_PARITY


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Without SOURCE, the script is tried on a battery of hard inputs. Without --script, evreport's own is."
    )
    parser.add_argument(
        "-o", "--output", action="append", default=[], metavar="FILE", help="a .pdf, .html or .json; repeat it"
    )
    parser.add_argument(
        "--strict", action="store_true", help="exit with 1 where known defects explain a difference, too"
    )
    add_settings(parser, without=NOT_FOR_PARITY, source_needed=False)


def run(arguments: argparse.Namespace) -> int:
    from evreport.api.reports import CERTIFICATE_FORMATS, certify_settings, check_outputs

    with settings_from(arguments) as settings:
        check_outputs(arguments.output, CERTIFICATE_FORMATS, settings)
        result = certify_settings(settings)
    result.save(*arguments.output)
    print(result)
    if arguments.output:
        print(f"\nWrote {', '.join(arguments.output)}")
    if result.verdict == "not run":
        raise OutsideError(result.certificate.summary)
    return int(result.verdict == "different" or (arguments.strict and result.verdict == "explained"))
