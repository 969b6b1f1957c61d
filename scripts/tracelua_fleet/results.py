"""The output file: appending lines to it, and resuming from those that it has."""

import contextlib
import fcntl
import hashlib
import json
import os
import re
import shutil
import stat
from collections import Counter
from typing import Any, BinaryIO, Optional

from .status import USAGE, Failure, say
from .traces import Run, Stamps, hidden_beside, identity, parse_line, saved_name, stamp_of
from .worker import LINE_START, Crash, Job

BOM = b"\xef\xbb\xbf"
WRITABLE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
LIMITS = ("--timeout=", "--max-memory=")  # which may change between a run and its resumption
# The options that each line records in its `settings`.
IN_SETTINGS = ("--param=", "--from=", "--to=", "--during=", "--with=", "--recorded=",
               "--machine=")


def first_difference(saved: dict[str, Any], ours: dict[str, Any]) -> Optional[tuple[str, str]]:
    """The first key with two values, and those values in words."""
    for key in sorted(saved.keys() | ours.keys()):
        if saved.get(key) != ours.get(key):
            was, now = (json.dumps(of[key]) if key in of else "not set" for of in (saved, ours))
            return key, f"was {was}, and is {now} now"
    return None


def say_pack(run: Run) -> str:
    pack = run.get("pack")
    return f"the pack '{pack.get('name')}' {pack.get('version')}" if pack else "no pack"


def mismatch(run: Run, bundle: Run) -> Optional[str]:
    """Why the bundle would not make this line now, if it would not."""
    saved, ours = (f"{of.get('metric')} {of.get('version')}" for of in (run, bundle))
    if saved != ours:
        return f"is from {saved}, and this is {ours}"
    if say_pack(run) != say_pack(bundle):
        return f"is from {say_pack(run)}, and this is from {say_pack(bundle)}"
    for name, fingerprint in run.get("libraries", {}).items():
        if fingerprint != bundle.get("libraries", {}).get(name):
            return f"used {name}, which has changed in the pack '{re.split('[./]', name)[0]}'"
    if "settings" not in run:
        return None
    settings = dict(run["settings"]), dict(bundle.get("settings", {}))
    if found := first_difference(*(each.pop("params", {}) for each in settings)):
        return "was made with other options: the parameter '%s' %s" % found
    if found := first_difference(*settings):
        return "was made with other options: --%s %s" % found
    return None


def open_output(path: str) -> BinaryIO:
    if path == "-" or os.path.exists(path) and not os.path.isfile(path):
        raise Failure(USAGE, f"the output must be a file, which {path} is not")
    if os.path.exists(path) and not os.stat(path).st_mode & WRITABLE:
        raise Failure(USAGE, f"cannot write {path}: it is read-only")  # which root would ignore
    try:
        return open(path, "a+b")
    except OSError as error:
        raise Failure(USAGE, f"cannot write {path}: {error.strerror}") from None


def lock(file: BinaryIO, path: str) -> None:
    """Also fails if the driver that had the lock has put another file in this one's place."""
    with contextlib.suppress(BlockingIOError):
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.path.samestat(os.fstat(file.fileno()), os.stat(path)):
            return
    raise Failure(USAGE, f"another tracelua-fleet is writing {path}")


class Results:
    """The output. Its lines are the only record of what is done, so no crash can double one."""

    def __init__(self, path: str, job: Job) -> None:
        self.path, self.job, self.bundle = path, job, json.loads(job.bundle)
        self.counts: Counter[str] = Counter()
        self.file = open_output(path)
        lock(self.file, path)
        self.stamps = Stamps(path)

    def close(self) -> None:
        with self.file:
            self.file.flush()
            os.fsync(self.file)

    def resume(self, traces: dict[str, str]) -> None:
        """Takes those that have a valid line out of `traces`, and readies the file for more."""
        self.file.seek(0)
        end = others = 0
        has_settings = False
        stale_lines: set[int] = set()
        unstamped: list[str] = []
        for number, line in enumerate(self.file, 1):
            text = line.removeprefix(BOM).strip(b" \t\r\n\0")
            run = parse_line(text)
            if text and not run:
                self.check_cut(text, number)
                break
            end += len(line)
            if not run:
                continue
            if problem := mismatch(run, self.bundle):
                raise Failure(USAGE, f"{self.path}:{number} {problem}; name another output")
            has_settings = has_settings or "settings" in run
            key = identity(run["trace"])
            if key not in traces:
                others += 1
            elif self.stamps.has_changed(traces[key]):
                stale_lines.add(number)
            else:
                path = traces.pop(key)
                self.count(run)
                if key not in self.stamps.known:
                    unstamped.append(path)
        self.check_settings(end == 0, has_settings)
        self.stamps.known.clear()
        self.stamps.write((path, stamp_of(path)) for path in unstamped)
        if others:
            say(f"{self.path} also has lines of traces that were not named here: {others}")
        self.end_at(end)
        if stale_lines:
            say(f"traces that have changed since their lines were written: {len(stale_lines)}")
            self.remove_lines(stale_lines)

    def end_at(self, end: int) -> None:
        """Drops what follows an offset, and ends the last line."""
        if end < os.fstat(self.file.fileno()).st_size:
            self.file.truncate(end)
        self.file.seek(max(end - 1, 0))
        if self.file.read(1) not in (b"", b"\n"):
            self.file.write(b"\n")

    def remove_lines(self, numbers: set[int]) -> None:
        """Puts a whole copy in the output's place, so that a crash loses no other line."""
        target = os.path.realpath(self.path)
        draft_path = hidden_beside(target, "draft")
        try:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(draft_path)  # left by SIGKILL
            draft = open(draft_path, "x+b")
            shutil.copymode(target, draft_path)
            lock(draft, draft_path)
            self.file.seek(0)
            draft.writelines(line for number, line in enumerate(self.file, 1)
                             if number not in numbers)
            draft.flush()
            os.fsync(draft)
            os.replace(draft_path, target)
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(draft_path)
        self.file.close()
        self.file = draft

    def check_cut(self, text: bytes, number: int) -> None:
        if self.file.read().strip() or not LINE_START.startswith(text[:len(LINE_START)]):
            raise Failure(USAGE, f"{self.path}:{number} is not a result as one line of JSON "
                          "in UTF-8; remove it, or name another output")
        say(f"{self.path}:{number} is cut short, so its trace is done again")

    def check_settings(self, is_new: bool, has_settings: bool) -> None:
        """What the lines do not record is in a hidden file: the script, and the other options."""
        path = hidden_beside(self.path, "fleet")
        source = hashlib.sha256(self.bundle["script"]["source"].encode()).hexdigest()
        options = sorted(word for word in self.job.options if not word.startswith(LIMITS))
        ours = {"options": options, "script": source}
        with open(path, "a+") as file:
            file.seek(0)
            begun = ours
            with contextlib.suppress(ValueError):
                begun = ours if is_new else json.load(file)
            differing = sorted(word for word in set(begun["options"]) ^ set(options)
                               if not (has_settings and word.startswith(IN_SETTINGS)))
            advice = f"name another output, or remove {path} to mix them"
            if differing:
                raise Failure(USAGE, f"{self.path} was begun with other options, which differ in "
                              f"{' and '.join(differing)}; {advice}")
            if begun["script"] != source:
                raise Failure(USAGE, f"{self.path} was begun with another script; {advice}")
            file.truncate(0)
            file.write(json.dumps(ours) + "\n")

    def count(self, run: Run) -> None:
        status = run.get("quality", {}).get("status")
        self.counts["failed" if "error" in run else status] += 1

    def append(self, line: bytes) -> None:
        self.file.write(line)
        self.file.flush()
        run = json.loads(line)
        self.count(run)
        if "error" in run or run["quality"]["status"] != "complete":
            say(f"{run['trace']}: {run.get('error') or run['quality']['status']}")

    def append_crash(self, path: str, crash: Crash) -> None:
        """The line that a local run gives for a process that died."""
        run = {"metric": self.bundle["metric"], "version": self.bundle.get("version")}
        run |= {"pack": self.bundle["pack"]} if "pack" in self.bundle else {}
        run |= {"trace": saved_name(path), "error": f"its process was ended: {crash}"}
        self.append(json.dumps(run, separators=(",", ":"), ensure_ascii=False).encode() + b"\n")
