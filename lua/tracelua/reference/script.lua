-- The globals that a script has beside Lua's own. See init.lua for the shape.

return {
  name = "script",
  globals = true,
  doc = "The globals of a script, a metric and the REPL, beside `tracelua`, `plot` and Lua's own.",
  entries = {
    {
      name = "trace",
      type = "tracelua.Trace",
      doc = "The trace that the script was given, or the window that `--from`, `--to`, `--during` "
        .. "or `--each` chose. A metric gets it as the first argument of its `run`.",
      example = "trace.dur",
    },
    {
      name = "params",
      type = "table<string, any>",
      doc = "The parameters given with `-p NAME=VALUE`. A value that looks like a number or a "
        .. "boolean is converted to one. A metric gets its parameters, validated and with defaults "
        .. "filled in, as the second argument of its `run`.",
      example = "trace.sched:head(params.top or 10)",
    },
    {
      name = "metric",
      params = {},
      options = {
        { "name", "string", "Letters, digits, `_` and `-`. Required" },
        {
          "run", "fun(trace: tracelua.Trace, params: table, brief: boolean): any",
          "Returns the result, which must be data. `brief` is true if only its findings and "
            .. "warnings will be used. Required",
        },
        { "version", "string", "Such as `1.0.0`. Raise it when the numbers change their meaning" },
        { "api", "integer", "The version of traceLua's interface that it needs, which is now 1" },
        { "summary", "string", "A one-line description, which `list` shows" },
        { "description", "string", "A longer explanation, which `describe` shows" },
        {
          "needs", "table",
          'Tables or events that must have been recorded; `{ any = { "a", "b" } }` requires at '
            .. "least one of them",
        },
        {
          "uses", "string[]",
          "Tables or events that the metric reads if they were recorded, but does not require",
        },
        {
          "recipes", "table<string, table>",
          "How the metric's own data is recorded, by the names that `needs` and `uses` give it",
        },
        {
          "params", "table<string, table>",
          "The parameters, by name. Each may have `default`, `type`, `required`, `min`, `max`, "
            .. "`choices` and `help`",
        },
        {
          "outputs", "table<string, table>",
          "Describes the keys of the result. Each may have `unit`, `better`, `key`, `columns`, "
            .. "`display_only` and `help`",
        },
        { "order", "string[]", "The result's keys, in display order" },
      },
      returns = "table",
      doc = "Declares a metric, which a file must return. traceLua then checks its parameters, "
        .. "says when a trace lacks its data, and shows its numbers with units.",
      example = 'metric { name = "kills", needs = { "kill" }, '
        .. "run = function(trace) return #trace.kill end }",
    },
    {
      name = "print",
      params = { { "...", "any" } },
      returns = "nil",
      doc = "Works like Lua's `print`, but escapes control characters. In any format but `table` "
        .. "it writes to standard error, so that the output stays valid.",
      example = 'print("threads", #trace.thread)',
    },
    {
      name = "help",
      params = { { "topic?", "any" } },
      returns = "nil",
      doc = "Describes a function, table or metric, which you can pass by value or by name. It "
        .. "exists only in the REPL.",
      example = 'help("intersect")',
    },
  },
}
