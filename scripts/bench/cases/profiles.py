"""Profiles, beside perf."""

from harness import HERE, Bench, case, show


@case
def perf(bench: Bench) -> None:
    data = bench.made("perf", lambda out: [HERE / "make-perf", out])
    ours, theirs = bench.alternate(bench.lua("hotspots", data),
                                   ["perf", "report", "-q", "--stdio", "-i", data])
    show("hotspots, perf.data", ours,
         bench.verdict(theirs.seconds / ours.seconds, " x as fast as perf report", least=3))
