-- Every option that commands share, as data: parsing, --help, the manual page and shell completion
-- are all made from it. A command lists the names of those that it takes, and rows of its own.
--
--   name, short   --name and -s. The value is at `name`, with _ for -
--   value         what its argument is called; without one it is a flag. FILE and DIR complete so
--   type          one of tracelua.script.params' types (default "string"), with `min` and `max`
--   choices       a function that lists the values allowed
--   exists        what the path must be already: a "file" or a "directory"
--   default       as text
--   bare          the text that --name alone stands for; a value must then be written --name=VALUE
--   implied       a function from the options as they were written to a default that suits them
--   many          it may repeat, and gives a list; "pairs" gives a table of NAME=VALUE, and
--                 "words" also takes the words that follow its value, as a shell's * gives them

local render = require "tracelua.render"

local function formats() return render.formats() end
local function format_of(given) return render.by_ending(given.output) end

return {
  { name = "eval", short = "e", value = "CODE",
    help = "run this expression or chunk in place of SCRIPT" },
  { name = "param", short = "p", value = "NAME=VALUE", many = "pairs",
    help = "set a parameter of the script; may repeat" },
  { name = "format", short = "f", value = "FORMAT", choices = formats, default = "table",
    implied = format_of, help = "the output's format, if not by the ending of -o" },
  { name = "output", short = "o", value = "FILE",
    help = "write there; the file is replaced only once it is whole" },
  { name = "table", value = "KEY", help = "write only this table of the result" },
  { name = "from", value = "T", type = "duration",
    help = "leave out what is before T, counted from the trace's start: 1.5s, 200ms" },
  { name = "to", value = "T", type = "duration", help = "leave out what is from T on" },
  { name = "absolute", help = "show the recorder's timestamps, and take them for --from and --to" },
  { name = "during", value = "GLOB", help = "look only at the longest slice of a matching name" },
  { name = "each", value = "GLOB", help = "run once for each slice of a matching name" },
  { name = "with", value = "SCRIPT", many = true,
    help = "add the slices and counters that this file or PACK/NAME returns; may repeat" },
  { name = "check", value = "EXPR", many = true,
    help = "a Lua condition over the result's keys, which must hold; may repeat" },
  { name = "min-coverage", value = "R", type = "number", min = 0, max = 1,
    help = "accept a lossy or damaged trace whose coverage is at least R, from 0 to 1" },
  { name = "junit", value = "FILE", help = "also write the checks as JUnit XML" },
  { name = "strict", help = "refuse a damaged trace instead of salvaging it" },
  { name = "recorded", value = "NAME", many = true,
    help = "vouch that a table or event was recorded, if the trace has no config; may repeat" },
  { name = "machine", value = "ID", type = "integer", min = 0, max = 0xFFFFFFFF,
    help = "read this machine of a trace that has several (default: 0, the host)" },
  { name = "symfs", value = "DIR", exists = "directory",
    help = "look for the ELF files of a perf recording under DIR" },
  { name = "kallsyms", value = "FILE", exists = "file",
    help = "a copy of the recorded kernel's /proc/kallsyms" },
  { name = "trust", help = "lift the sandbox for script files and packs" },
  { name = "timeout", value = "T", type = "duration", default = "10min",
    help = "stop a script after this long; 0 for never" },
  { name = "max-memory", value = "SIZE", type = "size", default = "8G",
    help = "stop a script that holds more than this; 0 for any" },
  { name = "jobs", short = "j", value = "N", type = "integer", min = 1,
    help = "traces at once (default: the cores, held back by free memory)" },
  { name = "quiet", short = "q", help = "no warnings and no progress" },
  { name = "help", short = "h", help = "show this help" },
  { name = "version", help = "show the version" },
}
