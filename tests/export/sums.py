"""Prints, as JSON, the sums that pandas gets from each database and CSV file that is named."""

import json
import sqlite3
import sys

import pandas  # type: ignore[import]

COLUMNS = {"sched": "dur", "slice": "dur", "counter": "value", "sample": "period"}


def sums_of(path: str) -> dict[str, float]:
    if path.endswith(".csv"):
        return {"time": int(pandas.read_csv(path)["cpu_time"].sum())}
    database = sqlite3.connect(path)
    sums = {}
    for name in pandas.read_sql("SELECT name FROM tracelua_tables", database)["name"]:
        rows = pandas.read_sql(f'SELECT * FROM "{name}"', database)
        if name in COLUMNS:
            sums[name] = sum(rows[COLUMNS[name]].dropna().tolist())
    return sums


print(json.dumps([sums_of(path) for path in sys.argv[1:]]))
