-- The methods of a table. See init.lua for the shape.

local TABLE = "tracelua.Table"
local NAME, NAMES, OTHER = { "name", "string" }, { "...", "string|string[]" }, { "other", TABLE }

local SPECS = { "...", "string|tracelua.Expr|(string|tracelua.Expr)[]" }

local BY = { "by", "string|string[]", "The key columns. Rows with different keys are processed "
  .. "separately" }
local SERIES_BY = { "by", BY[2], BY[3] .. ". The default is `track_id`, if there is one" }
local MATCH_BY = {
  "by", "string|table",
  'Keys that must be equal: a name, a list, or `{ mine = "theirs" }`. Nil keys match nothing',
}
local PREFIX = { "prefix", "string", "The prefix for columns of the other table whose names are "
  .. "taken; `other_` by default" }
local EDGES = { "edges", TABLE }
local ROOTS = { "roots", TABLE, "The nodes at which paths start, by their `id`. It is required" }
local FROM = { "from", "string", "The column with an edge's start; `owner_id` by default" }
local TO = { "to", "string", "The column with its end; `owned_id` by default" }

return {
  name = "table",
  class = TABLE,
  doc = "A set of named columns of equal length. Tables are immutable, so each operator returns a "
    .. "new table. `#t` is the number of rows and `t[i]` a row, counting from 1. A table with "
    .. "`utid` also has the looked-up columns `tid`, `thread_name`, `is_main_thread`, `upid`, "
    .. "`pid` and `process_name`. A table with `upid` has the last two. Wherever a method takes "
    .. "several names, it also takes one list of them.",
  operators = { { "len", false, "integer" } },
  entries = {
    {
      name = "columns", params = {}, returns = "string[]",
      doc = "The names of its columns, in order. A looked-up column is listed only after you "
        .. "select it.",
      example = "trace.sched:columns()",
    },
    {
      name = "has", params = { NAME }, returns = "boolean",
      doc = "Whether it has that column, stored or looked up.",
      example = 'trace.sched:has("process_name")',
    },
    {
      name = "col", params = { NAME }, returns = "tracelua.Column",
      doc = "One column, for arithmetic or a summary.",
      example = 'trace.sched:col("dur"):max()',
    },
    {
      name = "rows", params = {}, returns = "fun(): tracelua.Row",
      doc = "An iterator over its rows, for `for row in t:rows() do`. A row is safe to keep.",
      example = "trace.thread:rows()().tid",
    },
    {
      name = "each", params = { NAMES }, returns = "fun(): integer, ...",
      doc = "An iterator that gives the row's number and then the named cells, for `for i, ts, "
        .. 'dur in t:each("ts", "dur") do`. It allocates nothing, and is the fastest loop.',
      example = '{ trace.sched:each("ts", "dur")() }',
    },
    {
      name = "to_lua", params = {}, returns = "table[]",
      doc = "A list of plain Lua tables, one for each row, keyed by column.",
      example = "trace.cpu:to_lua()",
    },
    {
      name = "where",
      params = { { "condition", "string|tracelua.Expr" }, { "...", "any" } },
      overloads = {
        { { "filter", "table<string, any>|fun(row: tracelua.Row): any" } },
        { NAME, { "op", '"=="|"~="|"<"|"<="|">"|">="|"glob"' }, { "value", "any" } },
      },
      returns = TABLE,
      doc = "Keeps the rows that match, in their original order. A string is an expression (see "
        .. "`tracelua.expr`), in which `$1`, `$2` and so on stand for the remaining arguments. A "
        .. "Lua table, as in `where { cpu = 0 }`, requires each named column to equal its value. "
        .. "Three arguments compare one column with a value. In those two forms, a list of values "
        .. "matches any of them, or none of them with `~=`, and a duration can be written as "
        .. '`"5ms"`. A glob is case-sensitive and must match the whole string: `*` matches any '
        .. "characters, `?` matches one, and brackets have no special meaning. A nil cell equals "
        .. "only `tracelua.null`, so it passes `~= 5` and fails `<` and `>`. A function is called "
        .. "for each row, which is much slower.",
      example = 'trace.sched:where("end_state in $1 and dur > 1ms", {"R", "R+"}):where{cpu = 0}',
    },
    {
      name = "select", params = { SPECS }, returns = TABLE,
      doc = 'Keeps only these columns, in this order. `"new = old"` renames one, and `"new = '
        .. 'expression"` computes one from the input.',
      example = 'trace.sched:select("ts", "thread = thread_name", "finish = ts + dur")',
    },
    {
      name = "derive",
      params = {
        NAME,
        {
          "cells",
          "string|tracelua.Expr|tracelua.Column|number|boolean|fun(row: tracelua.Row): any",
        },
      },
      options = {
        { "unit", "string", "How to show it: `ns`, `ts`, `bytes`, `kHz`, `ratio`, or any word" },
      },
      returns = TABLE,
      doc = "Adds or replaces a column. Its values come from an expression, any column of the same "
        .. "length, a constant, or what a function returns for each row.",
      example = 'trace.sched:derive("share", "dur / 16.6ms", {unit = "ratio"})',
    },
    {
      name = "args", params = { NAMES }, returns = TABLE,
      doc = "Adds the named args (the key-value pairs attached to events) as columns, to rows that "
        .. "come from `slice` or `counter`. A row without the key gets nil. If the values mix "
        .. "numbers and strings, all become strings. A key that is also the name of a column of "
        .. "those tables gets the prefix `arg_`. A key that no row has gives a warning.",
      example = 'trace.slice:args("cookie")',
    },
    {
      name = "arg_keys", params = {}, returns = TABLE,
      doc = "Each `key` that `args` would find in these rows, sorted, with the `count` of rows "
        .. "that have it.",
      example = "trace.slice:arg_keys()",
    },
    {
      name = "ancestors", params = {}, returns = TABLE,
      doc = "For each row, the rows of `trace.slice` that enclose it, nearest first, with the "
        .. "row's `id` as `origin_id`. The input needs only its `id` column. In a window, the "
        .. "result has the window's clipped slices.",
      example = 'trace.slice:top(1, "-depth"):ancestors()',
    },
    {
      name = "descendants", params = {}, returns = TABLE,
      doc = "For each row, the rows of `trace.slice` inside it at any depth, each before its own "
        .. "children, with the row's `id` as `origin_id`. A slice that is inside several of the "
        .. "rows appears once for each. The input and windows are as for `ancestors`.",
      example = 'trace.slice:top(1, "-dur"):descendants()',
    },
    {
      name = "following", params = {}, returns = TABLE,
      doc = "For each row, every row of `trace.slice` that a chain of flows leads to, once and "
        .. "nearest first, with the row's `id` as `origin_id`. Only the row's own flows count; add "
        .. "its `descendants` to follow theirs. The input and windows are as for `ancestors`.",
      example = 'trace.slice:where { name = "binder transaction" }:following()',
    },
    {
      name = "preceding", params = {}, returns = TABLE,
      doc = "The same as `following`, against the direction of the flows.",
      example = 'trace.slice:where { name = "binder reply" }:preceding()',
    },
    {
      name = "dominators", params = { EDGES },
      options = {
        ROOTS, FROM, TO,
        {
          "sum", "string|string[]",
          "Columns of integers. Each adds `retained_NAME`: its sum over all that the node "
            .. "dominates, itself included",
        },
        {
          "by", "string|string[]",
          "Keys. Adds `outermost`, which is true unless another node with the same keys dominates "
            .. "this one. A sum over those rows counts once all that a key retains",
        },
      },
      returns = TABLE,
      doc = "Takes the rows as the nodes of a directed graph, each known by its `id`, and keeps "
        .. "those that a root leads to. Adds `dominator_id`: the nearest other node that is on "
        .. "every path from a root, or nil if there is none. An edge that names no node is "
        .. "ignored.",
      example = "tracelua.table { { id = 1, size = 8 }, { id = 2, size = 100 } }:dominators(\n"
        .. "  tracelua.table { { owner_id = 1, owned_id = 2 } },\n"
        .. '  { roots = tracelua.table { { id = 1 } }, sum = "size" })',
    },
    {
      name = "shortest_paths", params = { EDGES },
      options = {
        ROOTS, FROM, TO,
        { "targets", TABLE, "The nodes at which paths end, by their `id`. It is required" },
      },
      returns = TABLE,
      doc = "For each target that a root leads to, the nodes on a path with the fewest edges, from "
        .. "the root on. The graph is as for `dominators`. Adds `target_id`, the `distance` from "
        .. "the root, and the other columns of the edge that leads to the node, with the prefix "
        .. "`edge_` if their name is taken. Of equal paths, that by the earlier root or edge wins.",
      example = "tracelua.table { { id = 1 }, { id = 2 } }:shortest_paths(\n"
        .. '  tracelua.table { { owner_id = 1, owned_id = 2, field_name = "next" } },\n'
        .. "  { roots = tracelua.table { { id = 1 } }, targets = tracelua.table { { id = 2 } } })",
    },
    {
      name = "sort", params = { SPECS }, returns = TABLE,
      doc = "Sorts by each column in turn, descending if `-` precedes its name. Ties keep their "
        .. "order, strings are compared bytewise, and nil comes last in both directions. Put an "
        .. 'expression in parentheses, as in `"-(ts + dur)"`.',
      example = 'trace.sched:sort("cpu", "-dur")',
    },
    {
      name = "head", params = { { "n", "integer" } }, options = { BY }, returns = TABLE,
      doc = "The first `n` rows, or the first `n` of each key, in their order.",
      example = 'trace.sched:sort("-dur"):head(2, { by = "cpu" })',
    },
    {
      name = "top", params = { { "n", "integer" }, SPECS }, returns = TABLE,
      doc = "Gives the same rows as `sort(...):head(n)`, without sorting every row. An `n` of 0 "
        .. "gives all rows, sorted. A last argument of `{ by = keys }` keeps `n` rows of each key.",
      example = 'trace.sched:top(2, "-dur", { by = "cpu" })',
    },
    {
      name = "distinct", params = { NAMES }, returns = TABLE,
      doc = "The distinct combinations of these columns, in order of first appearance. Nil counts "
        .. "as a value.",
      example = 'trace.sched:distinct("cpu", "end_state")',
    },
    {
      name = "concat", params = { OTHER }, returns = TABLE,
      doc = "Appends the other table's rows. Columns are matched by name, and a column that one "
        .. "table lacks is nil in that table's rows.",
      example = "trace.sched:head(2):concat(trace.kill)",
    },
    {
      name = "agg", params = { SPECS }, returns = TABLE,
      doc = 'One row of aggregates, each written `"name = fn(column)"`. The functions are `count`, '
        .. "`count_distinct`, `sum`, `min`, `max`, `mean`, `stddev` (of a sample), `first`, "
        .. "`last`, `median`, and `p95` or any other percentile, by nearest rank. `mean`, `median` "
        .. "and percentiles take a weight, as in `mean(value, dur)`. All skip nil cells, but "
        .. "`count()` counts rows. With no input values, counts and sums are 0 and the other "
        .. "aggregates are nil. A boolean counts as 0 or 1. An integer sum that overflows is an "
        .. "error. `path` joins strings with `;`, in row order, into a stack for `plot.flame`. "
        .. "`arg_min(x, by)` and `arg_max(x, by)` give `x` of the first row where `by` is least or "
        .. "greatest. An argument may be an expression, an aggregate may end in `where CONDITION`, "
        .. "and an expression may combine aggregates, as in `sum(dur) / count()`.",
      example = 'trace.sched:agg("long = count() where dur > 1ms", "tail = p99.9(dur)")',
    },
    {
      name = "group_by", params = { SPECS }, returns = "tracelua.Groups",
      doc = 'Groups rows by these columns, for `agg`. `"name = expression"` computes a key. Nil is '
        .. "a key like any other.",
      example = 'trace.sched:group_by("process_name"):agg("cpu_time = sum(dur)")',
    },
    {
      name = "pivot",
      params = { { "column", "string" }, { "value", "string" } },
      options = { BY },
      returns = TABLE,
      doc = "A row for each key and a column for each string in `column`, both in the order first "
        .. "seen. A cell is the sum of `value`, and 0 where there is nothing to sum.",
      example = 'trace.sched:pivot("end_state", "dur", { by = "cpu" })',
    },
    {
      name = "join",
      params = { OTHER },
      options = {
        MATCH_BY,
        {
          "how", '"inner"|"left"|"full"|"anti"|"semi"',
          "`left` also keeps this table's unmatched rows, and `full` those of both tables. `anti` "
            .. "gives only this table's rows that have no match, and `semi` only those that have "
            .. "one",
        },
        PREFIX,
      },
      returns = TABLE,
      doc = "A row for each matching pair, in this table's order. Keys appear once, under this "
        .. "table's names. `by` is required.",
      example = 'trace.sched:join(trace.cpu, { by = "cpu", how = "left" })',
    },
    {
      name = "asof",
      params = { OTHER },
      options = {
        MATCH_BY,
        { "direction", '"backward"|"forward"', "`forward` takes the earliest row at or after" },
        { "tolerance", "integer|string", "The largest difference in time that still matches" },
        { "on", "string", "A column of integers in both tables that takes the place of `ts`" },
        PREFIX,
      },
      returns = TABLE,
      doc = "Joins each row with the other table's latest row at or before its `ts`, or with nils "
        .. "if there is none. The other table's `ts` becomes `other_ts`.",
      example = 'trace.kill:asof(trace.memory, { by = "upid" })',
    },
    {
      name = "delta", params = { NAME }, options = { SERIES_BY }, returns = TABLE,
      doc = "Adds `NAME_delta`: each value minus the previous value in time. It is nil for the "
        .. "first row.",
      example = 'trace.counter:delta("value")',
    },
    {
      name = "rate", params = { NAME }, options = { SERIES_BY }, returns = TABLE,
      doc = "Adds `NAME_rate`: the change per second since the previous row. It is nil where no "
        .. "time has passed.",
      example = 'trace.memory:rate("rss", { by = "upid" })',
    },
    {
      name = "cumsum", params = { NAME }, options = { SERIES_BY }, returns = TABLE,
      doc = "Adds `NAME_cumsum`: the running total, in time order. A nil cell adds nothing.",
      example = 'trace.sched:cumsum("dur", { by = "utid" })',
    },
    {
      name = "shift",
      params = { NAME },
      options = { SERIES_BY, { "n", "integer", "How many rows to look back, 1 by default. A "
        .. "negative number looks ahead" } },
      returns = TABLE,
      doc = "Adds `NAME_shift`: the cell `n` rows earlier in time, or nil.",
      example = 'trace.sched:shift("utid", { by = "cpu" })',
    },
    {
      name = "spans", params = {}, options = { SERIES_BY }, returns = TABLE,
      doc = "Turns readings into intervals by adding `dur` and `open`. Each reading lasts until "
        .. "the next, even if that has the same value. The last reading is open, and lasts until "
        .. "the trace ends.",
      example = 'trace.counter:spans():group_by("name"):agg("mean = mean(value, dur)")',
    },
    {
      name = "pair",
      params = { { "ends", TABLE } },
      options = {
        MATCH_BY,
        {
          "order", '"lifo"|"fifo"',
          "Whether an end closes the latest unmatched begin (`lifo`) or the earliest (`fifo`)",
        },
        PREFIX,
      },
      returns = TABLE,
      doc = "Turns begin events into intervals by adding `dur`, `open` and the columns of the end "
        .. "that closes each. An end with no begin at or before it is dropped. A begin with no end "
        .. "is open, and lasts until the trace ends.",
      example = 'trace.wakeup:pair(trace.sched:select("ts", "utid"), { by = "utid" })',
    },
    {
      name = "clip", params = { { "from_ts", "integer" }, { "to_ts", "integer" } }, returns = TABLE,
      doc = "Clips each row to the time from `from_ts` up to, but not including, `to_ts`.",
      example = "trace.sched:clip(trace.start_ts, trace.start_ts + 1000000)",
    },
    {
      name = "bucket",
      params = { { "width", "integer|string" } },
      options = { { "origin", "integer", "The time of one bucket boundary; the trace's start by "
        .. "default" } },
      returns = TABLE,
      doc = "Cuts rows at every multiple of `width` from the origin, and adds `bucket`, the time "
        .. "at which the piece's bucket starts.",
      example = 'trace.sched:bucket("100ms"):group_by("bucket"):agg("pieces = count()")',
    },
    {
      name = "intersect",
      params = { OTHER },
      options = {
        MATCH_BY,
        { "how", '"inner"|"left"', "`left` also keeps the uncovered pieces, with nils" },
        PREFIX,
      },
      returns = TABLE,
      doc = "A row for each overlapping pair, with the overlap's `ts` and `dur` and the other "
        .. "columns of both. Rows come in this table's order, and then in time order. An instant "
        .. "matches an interval that contains it, or another instant at the same time.",
      example = 'trace.sched:intersect(trace.memory:spans { by = "upid" }, { by = "upid" })',
    },
    {
      name = "subtract", params = { OTHER }, options = { MATCH_BY }, returns = TABLE,
      doc = "The pieces of each row that no interval of the other table covers.",
      example = 'trace.sched:subtract(trace.loss, { by = "cpu" })',
    },
    {
      name = "merge_overlaps", params = {}, options = { BY }, returns = TABLE,
      doc = "Merges intervals that overlap or touch. The result has the key columns, `ts` and "
        .. "`dur`. Instants cover no time.",
      example = 'trace.sched:where("utid", "~=", 0):merge_overlaps()',
    },
    {
      name = "flatten", params = {}, options = { SERIES_BY }, returns = TABLE,
      doc = "Cuts nested intervals into disjoint pieces, each with the columns of the deepest row "
        .. "at that time: the one that began last or, if several did, the shortest. Instants are "
        .. "dropped.",
      example = 'trace.slice:flatten():group_by("name"):agg("self = sum(dur)")',
    },
  },
}
