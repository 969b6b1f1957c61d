# The command and the Lua module. Both hold everything under lua/; the module links no Lua.

LUA ?= lua5.4
LUA_FILES := $(sort $(shell find lua -type f ! -name '.*'))
RUNTIME_LIBS = $(call libraries,libmd yajl zlib)

# What only the command has.
PROGRAM_SOURCES = $(call sources,runtime/program)
# Few runs write a database, and the shared SQLite would slow the start of every one.
SQLITE_LIBS ?= -l:libsqlite3.a
PROGRAM_LIBS = $(call libraries,libedit lua5.4-filesystem lua5.4) $(SQLITE_LIBS)

COMMAND_LIBS = $(PROGRAM_LIBS) $(RUNTIME_LIBS) $(PARSER_LIBS)

# Loading fifteen shared libraries would be a tenth of a short run, so the command has them linked
# in, and offers Lua's functions to C modules itself. SHARED_LIBS=1 is for a distribution's package.
ifeq ($(SHARED_LIBS)$(FLAVOR),)
LINKED_IN := edit ncurses termcap tinfo bsd md lua5.4-filesystem lua5.4 yajl_s protobuf-c zstd dw elf \
	lzma bz2 z utf8proc
linked_in = $(foreach flag,$(1),$(if $(filter $(LINKED_IN:%=-l%),$(flag)),$(flag:-l%=-l:lib%.a),$(flag)))
$(BUILD)/traceLua: private libraries = $(static_libraries)
$(BUILD)/traceLua: private COMMAND_LIBS = -Wl,--export-dynamic-symbol='lua*' \
	$(call linked_in,$(PROGRAM_LIBS) $(RUNTIME_LIBS) $(PARSER_LIBS))
endif

SHARED_SOURCES = $(filter-out $(PROGRAM_SOURCES),$(call sources,runtime)) $(GEN)/embedded.c
SHARED_OBJECTS = $(PARSER_OBJECTS) $(call objects,$(SHARED_SOURCES))

all: $(BUILD)/traceLua $(BUILD)/tracelua.so

$(BUILD)/traceLua: $(SHARED_OBJECTS) $(call objects,$(PROGRAM_SOURCES))
	$(LINK) $^ $(COMMAND_LIBS) -o $@

# nodelete: what the module sets up once, such as a signal handler, outlives any one Lua state.
$(BUILD)/tracelua.so: $(SHARED_OBJECTS)
	$(LINK) -shared -Wl,-z,nodelete $^ $(RUNTIME_LIBS) $(PARSER_LIBS) -o $@

# The folders are prerequisites so that removing a file counts as a change.
$(GEN)/embedded.c: scripts/embed.lua $(LUA_FILES) $(shell find lua -type d)
	@mkdir -p $(@D)
	$(LUA) scripts/embed.lua $(LUA_FILES) > $@
