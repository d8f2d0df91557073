"""evreport demo"""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", nargs="?", type=Path, default="evreport-demo", metavar="DIR", help="default: ./evreport-demo"
    )


def run(arguments: argparse.Namespace) -> int:
    from evreport.api.reports import review
    from evreport.demo import write_demo

    folder = arguments.folder
    result = review(write_demo(folder))
    # The page is saved first, so that it is there even on a machine that cannot make a PDF.
    result.save(folder / "review.html", folder / "review.json")
    print(f"{result}\n\nWrote the data, review.toml, review.html and review.json to {folder}")
    result.save(folder / "review.pdf")
    print(f"Open {folder / 'review.pdf'}, then try: evreport run {folder / 'review.toml'}")
    return 0
