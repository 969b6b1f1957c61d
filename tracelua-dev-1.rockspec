-- `luarocks make` builds this checkout. `make rockspec GIT_URL=...` writes a copy of this file with
-- the URL that `luarocks install` should clone.
rockspec_format = "3.0"
package = "tracelua"
version = "dev-1"
source = { url = "git+file:///path/to/traceLua" }

description = {
  summary = "Ask questions of Perfetto, ftrace and perf traces, in Lua",
  detailed = "The traceLua command and the tracelua module. `scripts/setup build` installs the "
    .. "libraries that they are built with.",
  license = "Apache-2.0",
}

supported_platforms = { "linux" }
dependencies = { "lua >= 5.4, < 5.5" }

build = {
  type = "make",
  variables = { LUA = "$(LUA)" },
  build_variables = { CFLAGS = "$(CFLAGS)" },
  install_target = "install-programs",
  install_variables = {
    BINDIR = "$(BINDIR)", LUA_CMOD = "$(LIBDIR)", FLEETDIR = "$(PREFIX)/fleet",
  },
  copy_directories = { "docs" },
}
