"""Loading each format."""

from harness import HERE, Bench, case


@case
def compressed(bench: Bench) -> None:
    plain = bench.tiled("busy", 10)
    for tool in ("gzip", "zstd"):
        trace = bench.made(f"busy10.{tool}", lambda out: [
            "sh", "-c", '"$0" -c < "$1" > "$2"', tool, plain, out])
        bench.against_md5(f"cpu, busy x10 in {tool}", trace, ["cpu"], plain=plain)


@case
def formats(bench: Bench) -> None:
    text = bench.made("text", lambda out: [HERE / "make-text", out])
    bench.against_md5("load, ftrace text", text, ["-e", "#trace.sched"], 3)
    log = bench.made("kmsg", lambda out: [HERE / "make-kmsg", out])
    bench.against_md5("load, kernel log", log, ["-e", "#trace.log + #trace.kill"], 3)
    dat = bench.made("dat", lambda out: [HERE / "make-dat", out])
    bench.against_md5("load, trace.dat", dat, ["-e", "#trace.sched"])


@case
def tracers(bench: Bench) -> None:
    tables = {"function": "ftrace_event", "graph": "function_call", "graph-plain": "function_call",
              "latency": "sched", "timerlat": "ftrace_event", "stacks": "sample"}
    for form, table in tables.items():
        text = bench.made(f"text-{form}", lambda out: [HERE / "make-tracer-text", form, out])
        bench.against_md5(f"load, ftrace text: {form}", text, ["-e", f"#trace.{table}"], 3)


@case
def profilers(bench: Bench) -> None:
    for form in ("script", "folded"):
        text = bench.made(f"profile-{form}", lambda out: [HERE / "make-profile-text", form, out])
        bench.against_md5(f"hotspots, profile as text: {form}", text, ["hotspots"])
