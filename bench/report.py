"""The results as Markdown."""

from dataclasses import astuple, replace
from statistics import median

from bench.load import Timing
from bench.measure import DATABASES, Case
from bench.servers.bare import Bare
from bench.servers.earnest import Earnest

HEADINGS = ["Server", "Database", "Trials a request", "Trials/s", "Range", "p99, ms", "CPU a trial, ms", "Runs"]


def report(runs: dict[Case, list[Timing]]) -> str:
    """Tabulate the medians of the runs that counted, then earnest's ratios."""
    medians = {case: Timing(*map(median, zip(*map(astuple, runs[case]), strict=True))) for case in runs if runs[case]}
    rows = [HEADINGS]
    for case, timings in runs.items():
        figures = ["-"] * 4
        if middle := medians.get(case):
            rates = [timing.trials_per_second for timing in timings]
            figures = [
                f"{middle.trials_per_second:,.0f}",
                f"{min(rates):,.0f} to {max(rates):,.0f}",
                f"{middle.p99_ms:,.0f}",
                f"{middle.cpu_ms_per_trial:.2f}",
            ]
        rows.append([case.server.label, DATABASES[case.database], str(case.load.batch), *figures, str(len(timings))])
    return "\n".join([table(rows), "", *_ratios({case: m.trials_per_second for case, m in medians.items()})])


def table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def _ratios(rates: dict[Case, float]) -> list[str]:
    lines = []
    for case in (case for case in rates if case.server is Earnest):
        ratios = []
        if peers := [other for other in rates if other.server.peer and other.database == case.database]:
            peer = max(peers, key=rates.__getitem__)
            which = "the faster peer" if len(peers) > 1 else "the only peer measured"
            ratios.append(f"{rates[case] / rates[peer]:.2f} times {peer.server.label} ({which})")
        if bare := rates.get(replace(case, server=Bare)):
            ratios.append(f"{rates[case] / bare:.2f} times the bare endpoint")
        if ratios:
            lines.append(f"- {case}: {', '.join(ratios)}.")
    return lines
