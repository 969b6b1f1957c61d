-- The Lua API as plain data: the one source of help(), the manual's API page and the editor's
-- annotations. The tables of a trace are described by core.schema() instead.
--
-- This is a list of sections. A section has:
--   name     what its entries hang from in examples and help: "tracelua", "trace", "table", ...
--   class    its LuaLS type, if it describes a kind of value; its functions are then methods
--   globals  true if its entries are globals, and hang from nothing
--   doc      a paragraph
--   operators  optional: { LuaLS operator, type of the operand or false, type of the result }
--   entries  a list, in reading order
-- An entry has a name, a doc, and an example: one expression that runs on examples/trace.pb.
--   A field has `type`.
--   A function has `params`, a list of { name, type }, and `returns`, a type. A name that ends in
--   `?` is optional, and "..." repeats. `options`, a list of { name, type, doc }, are the fields
--   of one more, optional, last parameter. `overloads` lists other `params`.
--   `in_scripts` marks what stock Lua does not get with `require "tracelua"`.
-- Types are in LuaLS's notation, and docs in Markdown.

return {
  (require "tracelua.reference.script"),
  (require "tracelua.reference.module"),
  (require "tracelua.reference.trace"),
  (require "tracelua.reference.table"),
  (require "tracelua.reference.groups"),
  (require "tracelua.reference.column"),
  (require "tracelua.reference.row"),
  (require "tracelua.reference.plot"),
}
