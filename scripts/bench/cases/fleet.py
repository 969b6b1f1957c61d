"""Many traces, and many saved results."""

from harness import EXAMPLE, HERE, Bench, case, show


@case
def jobs(bench: Bench) -> None:
    one, two = bench.alternate(*(bench.lua("-j", n, "cpu", *[EXAMPLE] * 200) for n in "12"))
    show("-j 2, 200 small traces", two,
         bench.verdict(one.seconds / two.seconds, " x as fast as -j 1", least=1.7))


@case
def rollup(bench: Bench) -> None:
    lines = bench.made("results.jsonl", lambda out: [HERE / "make-results", "100000", out])
    ours, = bench.alternate(bench.lua("rollup", "cpu", lines))
    show("rollup, 100,000 lines", ours, bench.verdict(ours.peak / lines.stat().st_size, " x text"))
