# The command and the Lua module. Both hold everything under lua/; the module links no Lua.

LUA ?= lua5.4
LUA_FILES := $(sort $(shell find lua -type f ! -name '.*'))
RUNTIME_LIBS = $(call libraries,libmd yajl zlib)

# What only the command has.
PROGRAM_SOURCES = $(call sources,runtime/program)
# Few runs write a database, and the shared SQLite would slow the start of every one.
SQLITE_LIBS ?= -l:libsqlite3.a
PROGRAM_LIBS = $(call libraries,libedit lua5.4-filesystem lua5.4) $(SQLITE_LIBS)

SHARED_SOURCES = $(filter-out $(PROGRAM_SOURCES),$(call sources,runtime)) $(GEN)/embedded.c
SHARED_OBJECTS = $(PARSER_OBJECTS) $(call objects,$(SHARED_SOURCES))

all: $(BUILD)/traceLua $(BUILD)/tracelua.so

$(BUILD)/traceLua: $(SHARED_OBJECTS) $(call objects,$(PROGRAM_SOURCES))
	$(LINK) $^ $(PROGRAM_LIBS) $(RUNTIME_LIBS) $(PARSER_LIBS) -o $@

# nodelete: what the module sets up once, such as a signal handler, outlives any one Lua state.
$(BUILD)/tracelua.so: $(SHARED_OBJECTS)
	$(LINK) -shared -Wl,-z,nodelete $^ $(RUNTIME_LIBS) $(PARSER_LIBS) -o $@

# The folders are prerequisites so that removing a file counts as a change.
$(GEN)/embedded.c: scripts/embed.lua $(LUA_FILES) $(shell find lua -type d)
	@mkdir -p $(@D)
	$(LUA) scripts/embed.lua $(LUA_FILES) > $@
