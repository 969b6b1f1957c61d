"""The operators, and each metric."""

import json
import subprocess

from harness import HERE, Bench, case, run_once, show


@case
def operators(bench: Bench) -> None:
    trace = bench.tiled("busy", 36)
    result = json.loads(run_once(bench.lua("--trust", HERE / "operators.lua", trace)).output)
    times = result["result"]
    show("group_by and sum", None,
         bench.verdict(times["each_loop"] / times["group_by"], " x as fast as `each`", least=5))
    for each in times["expressions"]:
        show(each["name"], None, bench.verdict(each["by_row"] / each["seconds"],
                                               " x as fast as a row function", least=20))
    for operator in times["operators"]:
        show(f"  {operator['name']}", None,
             f"{operator['seconds']:.3f} s for {times['rows'] / 1e6:.1f} million rows")


@case
def metrics(bench: Bench) -> None:
    trace = bench.tiled("busy", 10)
    listed = json.loads(run_once(bench.lua("-e", "tracelua.metrics(trace)", trace)).output)
    for name in (metric["name"] for metric in listed["result"] if metric.get("available")):
        words = [name, *{"deadlines": ["-p", "slice=frame*"],
                         "critical_path": ["-p", "thread=RenderThread"]}.get(name, [])]
        if subprocess.run(bench.lua(*words, trace), capture_output=True).returncode != 5:
            bench.against_md5(f"  {name}, busy x10", trace, words, 15)
