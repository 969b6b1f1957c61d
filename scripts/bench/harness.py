"""What the benchmark's cases share: workloads, timing in turns, and verdicts."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional, Sequence, Union

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parent.parent / "examples"
EXAMPLE = EXAMPLES / "trace.pb"
Command = Sequence[Union[str, Path]]

# For each workload that replays a recording: that recording in the shared folder; and the example
# that stands in for it, with the number of its copies that make up the same size.
REPLAYED = {
    "busy": ("bench/busy.pftrace.xz", EXAMPLE, 54),
    "phone": ("traces/public/pixel6a-startup-warm.pftrace.xz", EXAMPLES / "android.pb", 78),
}


@dataclass
class Measure:
    seconds: float
    peak: float  # resident bytes
    output: str
    status: int = 0


class Unavailable(Exception):
    """A workload cannot be made on this machine."""


def run_once(command: Command, may_fail: bool = False) -> Measure:
    """GNU time reads the peak, since a child of ours would inherit Python's."""
    with tempfile.TemporaryFile("w+") as out, tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        ran = subprocess.run(["time", "-q", "-f", "%M", "-o", peak.name, *command],
                             stdout=out, stderr=subprocess.PIPE, text=True)
        seconds = time.perf_counter() - start
        if ran.returncode and not may_fail:
            sys.exit(f"{command[0]} exited with {ran.returncode}:\n{ran.stderr}")
        out.seek(0)
        return Measure(seconds, int(peak.read()) * 1024, out.read(), ran.returncode)


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.program = options.program.resolve()
        self.shared: Path = options.shared
        self.folder: Path = options.folder
        self.release: str = options.release
        self.runs: int = options.runs
        self.missed = 0

    def lua(self, *words: Union[str, Path]) -> Command:
        return [self.program, "-q", "-f", "json", *words]

    def made(self, name: str, make: Callable[[Path], Command]) -> Path:
        """A workload, which is kept for the next time."""
        path, done = self.folder / name, self.folder / (name + ".made")
        if not done.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                subprocess.run(make(path), check=True, stdout=subprocess.DEVNULL)
            except (OSError, subprocess.CalledProcessError) as error:
                raise Unavailable(f"cannot make {name}: {error}") from error
            done.touch()
        return path

    def has_shared(self) -> bool:
        return (self.shared / "bench").is_dir()

    def tiled(self, name: str, copies: int) -> Path:
        source, example, factor = REPLAYED[name]
        if not self.has_shared():
            return self.made(f"own-{name}{copies}", lambda out: [
                HERE / "make-replay", example, str(copies * factor), out])
        return self.made(f"{name}{copies}", lambda out: [
            sys.executable, self.shared / "bench/tile", self.shared / source, str(copies), out])

    def sdk(self, form: str = "pftrace") -> Path:
        name, count = ("sdk.json", "3000000") if form == "json" else ("sdk", "6000000")
        if not self.has_shared():
            maker = HERE / "make-track-events"
            return self.made(f"own-{name}", lambda out: [maker, form, count, out])
        return self.made(name, lambda out: [
            sys.executable, self.shared / "bench/make-sdk", form, count, out])

    def alternate(self, *commands: Command) -> list[Measure]:
        """The first round only warms the page cache."""
        rounds = [[run_once(command) for command in commands] for _ in range(self.runs + 1)][1:]
        return [Measure(statistics.median(m.seconds for m in runs),
                        statistics.median(m.peak for m in runs), runs[0].output)
                for runs in zip(*rounds)]

    def verdict(self, value: float, unit: str, most: Optional[float] = None,
                least: Optional[float] = None) -> str:
        if most is None and least is None:
            return f"{value:.2f}{unit}"
        met = (most is None or value <= most) and (least is None or value >= least)
        self.missed += not met
        target = f"<= {most:g}" if most is not None else f">= {least:g}"
        return f"{value:.2f}{unit} ({target}{'' if met else ', MISSED'})"

    def against_md5(self, name: str, trace: Path, words: Sequence[str],
                    time_most: Optional[float] = None, peak_most: Optional[float] = None,
                    plain: Optional[Path] = None) -> Measure:
        """`plain` is the trace before it was compressed."""
        plain = plain or trace
        ours, md5 = self.alternate(self.lua(*words, trace), ["md5sum", plain])
        show(name, ours, self.verdict(ours.seconds / md5.seconds, " x md5sum", time_most),
             self.verdict(ours.peak / plain.stat().st_size, " x file", peak_most))
        return ours


def show(name: str, ours: Optional[Measure], *ratios: str) -> None:
    cost = f"{ours.seconds:7.3f} s {ours.peak / 1e6:6.0f} MB" if ours else ""
    print(f"{name:34} {cost:19}  " + "   ".join(ratios), flush=True)


Case = Callable[[Bench], None]
CASES: list[Case] = []


def case(function: Case) -> Case:
    """Adds a case, which ONLY knows by the function's name."""
    CASES.append(function)
    return function
