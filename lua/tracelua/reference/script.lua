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
      doc = "What `-p NAME=VALUE` set. Text that spells a number or a boolean is one. A metric "
        .. "gets its own, checked and with defaults, as the second argument of its `run`.",
      example = "trace.sched:head(params.top or 10)",
    },
    {
      name = "metric",
      params = {},
      options = {
        { "name", "string", "Letters, digits, `_` and `-`. Required" },
        {
          "run", "fun(trace: tracelua.Trace, params: table): any",
          "Returns the result, which must be data. Required",
        },
        { "version", "string", "Such as `1.0.0`. Raise it when the numbers change their meaning" },
        { "api", "integer", "The version of traceLua's interface that it needs, which is now 1" },
        { "summary", "string", "One line for `list`" },
        { "description", "string", "More for `describe`" },
        {
          "needs", "table",
          'Tables or events that must have been recorded; `{ any = { "a", "b" } }` asks for one',
        },
        { "uses", "string[]", "What it makes use of where it was recorded" },
        {
          "params", "table<string, table>",
          "By name: `default`, `type`, `required`, `min`, `max`, `choices` and `help`",
        },
        {
          "outputs", "table<string, table>",
          "By key of the result: `unit`, `better`, `key`, `columns`, `display_only` and `help`",
        },
        { "order", "string[]", "Keys in the order to show them" },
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
      doc = "As Lua's, with control characters made visible. In any format but `table` it goes to "
        .. "standard error, so that the output stays valid.",
      example = 'print("threads", #trace.thread)',
    },
    {
      name = "help",
      params = { { "topic?", "any" } },
      returns = "nil",
      doc = "Only in the REPL. Describes a function, table or metric, given it or its name.",
      example = 'help("intersect")',
    },
  },
}
