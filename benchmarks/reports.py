"""From a CSV file to a report, whole process, against skore, Evidently and the R script."""

import shutil

import polars

from benchmarks.harness import EVREPORT, ROOT, against, compile_bytecode, print_table, process, scored, work_file

PEERS = ROOT / ".venv-peers"
R_SCRIPT = ROOT.parent / "shared/legacy/classifier-performance.R"
R_CALL = "a <- commandArgs(TRUE); source(a[1]); d <- read.csv(a[2]); pdf(a[3]); table.at.threshold(d$p, d$y, 1, 0)"
TARGETS = {10**4: (2, 1), 10**6: (2.5, 1.4), 10**7: (6, 4)}


def compare(rows):
    source, repeats = work_file(f"report-{rows}.csv"), 3 if rows < 10**7 else 1
    polars.DataFrame(dict(zip("py", scored(rows), strict=True))).write_csv(source)
    peers = {
        peer: process(
            PEERS / "bin/python",
            ROOT / "benchmarks/peer_report.py",
            peer,
            source,
            work_file("peer.html"),
            repeats=repeats,
        )
        for peer in ("skore", "evidently")
    }
    if rows < 10**7 and R_SCRIPT.exists() and shutil.which("Rscript"):
        peers["R"] = process("Rscript", "-e", R_CALL, R_SCRIPT, source, work_file("peer.pdf"), repeats=repeats)
    report = (EVREPORT, "report", source, "--score", "p", "--truth", "y", "--value", "tp=45,fp=-30", "-o")
    html, pdf = (process(*report, work_file(f"review.{ending}")) for ending in ("html", "pdf"))
    fastest, leanest = (min(column) for column in zip(*peers.values(), strict=True))
    return (
        f"{rows:,}",
        *(
            f"{peers[peer][0]:.1f} s, {peers[peer][1]:.1f} GB" if peer in peers else ""
            for peer in ("skore", "evidently", "R")
        ),
        *(
            f"{own[0]:.2f} s, {against(fastest / own[0], goal)}"
            for own, goal in zip((html, pdf), TARGETS[rows], strict=True)
        ),
        f"{pdf[1]:.2f} GB, {against(pdf[1] / leanest, at_most=0.5 if rows == 10**7 else float('inf'))}",
    )


if __name__ == "__main__":
    compile_bytecode(PEERS)
    print_table(
        "Reports. Targets against the fastest peer: HTML 2x, 2.5x and 6x; PDF 1x, 1.4x and 4x; "
        "half the memory at 10 million rows.",
        ["Rows", "skore", "Evidently", "R script", "evreport HTML", "evreport PDF", "Memory, of the leanest peer's"],
        map(compare, TARGETS),
    )
    print(f"\n`evreport --help`: {process(EVREPORT, '--help', repeats=5)[0]:.2f} s (target 0.2 s)")
