"""Profiles, beside perf."""

from harness import HERE, Bench, case, show


@case
def perf(bench: Bench) -> None:
    data = bench.made("perf", lambda out: [HERE / "make-perf", out])
    ours, theirs = bench.alternate(bench.lua("hotspots", data),
                                   ["perf", "report", "-q", "--stdio", "-i", data])
    show("hotspots, perf.data", ours,
         bench.verdict(theirs.seconds / ours.seconds, " x as fast as perf report", least=3))


@case
def unwinding(bench: Bench) -> None:
    data = bench.made("dwarf", lambda out: [HERE / "make-perf", out, "500M", "dwarf"])
    ours, theirs = bench.alternate(bench.lua("hotspots", data),
                                   ["perf", "report", "-q", "--stdio", "--no-inline", "-i", data])
    show("hotspots, dwarf", ours,
         bench.verdict(theirs.seconds / ours.seconds, " x as fast as perf report", least=10))


@case
def stacks(bench: Bench) -> None:
    folder = bench.made("stacks", lambda out: [HERE / "make-stacks", out])
    ours, = bench.alternate(bench.lua("--symfs", folder, "hotspots", folder / "perf.data"))
    show("hotspots, 50,000 deep stacks", ours, bench.verdict(ours.peak / 1e6, " MB", 250))
