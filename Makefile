# `make` builds build/traceLua and build/tracelua.so, and installs nothing.
# FLAVOR=asan or FLAVOR=tsan builds the same with sanitizers, under build/FLAVOR.
# The other targets are in scripts/make, a file for each subject.

VERSION := 0.1.0
FLAVOR ?=
BUILD := build$(if $(FLAVOR),/$(FLAVOR))
GEN := build/gen

CFLAGS ?= -O2 -g
WERROR ?=
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Wno-missing-field-initializers $(WERROR)
SANITIZE_asan := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all \
	-fno-omit-frame-pointer
SANITIZE_tsan := -O1 -g1 -fsanitize=thread -DTL_PARCEL_BYTES=1024 -DTL_PIECE_BYTES=4096

# What decodes gzip and zlib: isal, or zlib. Debian's ISA-L has no static library.
DEFLATE ?= $(if $(filter static static-%,$(FLAVOR)),zlib,isal)
DEFLATE_PACKAGE_isal := libisal
DEFLATE_PACKAGE_zlib := zlib

PKG_CONFIG ?= pkg-config
libraries = $(shell $(PKG_CONFIG) --libs $(1))
# The static yajl has a name of its own.
static_libraries = $(patsubst -lyajl,-lyajl_s,$(shell $(PKG_CONFIG) --static --libs $(1)))

PARSER_PACKAGES := libprotobuf-c $(DEFLATE_PACKAGE_$(DEFLATE)) libzstd libdw libelf liblzma \
	libutf8proc yajl
# The shared libarchive needs libxml2 and ICU, which would slow the start of every run.
ARCHIVE_LIBS ?= -l:libarchive.a -l:libnettle.a -Wl,--exclude-libs,libarchive.a:libnettle.a -lbz2 -lz
PARSER_LIBS = $(ARCHIVE_LIBS) $(call libraries,$(PARSER_PACKAGES)) -liberty -pthread -lm
LUA_CFLAGS = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --silence-errors --cflags lua5.4))

PREPROCESS = -std=c11 -D_DEFAULT_SOURCE -D_FILE_OFFSET_BITS=64 -DTL_VERSION='"$(VERSION)"' \
	-I. -isystem $(GEN) $(CPPFLAGS)
COMPILE = $(CC) $(PREPROCESS) $(WARNINGS) $(CFLAGS) $(SANITIZE_$(FLAVOR)) \
	-fPIC -fvisibility=hidden -MMD -MP
LINK = $(CC) $(CFLAGS) $(SANITIZE_$(FLAVOR)) $(LDFLAGS)

sources = $(sort $(shell find $(1) -name '*.c' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

PROTOS := $(wildcard protos/*.proto)
PROTO_SOURCES := $(PROTOS:%.proto=$(GEN)/%.pb-c.c)
PARSER_SOURCES := $(filter-out parser/input/deflate_%,$(call sources,parser)) \
	parser/input/deflate_$(DEFLATE).c
PARSER_OBJECTS := $(call objects,$(PARSER_SOURCES) $(PROTO_SOURCES))

.PHONY: all clean
.DELETE_ON_ERROR:
.SECONDARY:
all:

# Only runtime/ is told where lua.h is, so parser/ cannot include it.
$(BUILD)/obj/parser/%.o: parser/%.c $(PROTO_SOURCES)
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(BUILD)/obj/%.o: %.c | $(PROTO_SOURCES)
	@mkdir -p $(@D)
	$(COMPILE) $(LUA_CFLAGS) -c $< -o $@

$(PROTO_SOURCES) &: $(PROTOS) scripts/field-numbers.awk
	@mkdir -p $(GEN)
	protoc --c_out=$(GEN) $(PROTOS)
	awk -f scripts/field-numbers.awk $(PROTOS) > $(GEN)/protos/numbers.h

clean:
	rm -rf build

include $(sort $(wildcard scripts/make/*.mk))
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
