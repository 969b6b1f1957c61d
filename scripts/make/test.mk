# `make test` sets the machine up, builds and runs the specs. `make specs` skips the set-up, and
# takes SPEC=path, BUSTED_FLAGS and FLAVOR. `make conformance` takes SUITES.

SPEC ?= tests
BUSTED = $(shell command -v busted)
CONFORMANCE := ../shared/conformance/check
SUITES ?= core events query text perf files sandbox honest reports gates expr linux android profiles \
	peer

# A sanitizer's runtime must be loaded before the stock interpreter loads tracelua.so. A shell
# that inherits ThreadSanitizer's crashes, so that one does not go through the environment.
SPEC_ENV_asan = LD_PRELOAD=$(shell $(CC) -print-file-name=libasan.so)
SPEC_ENV_tsan = ld.so --preload $(shell $(CC) -print-file-name=libtsan.so)
SPEC_LUA = $(SPEC_ENV_$(FLAVOR)) $(shell command -v $(LUA))

.PHONY: test specs conformance public-names
test:
	@scripts/setup test
	@$(MAKE) -s $(JOBS) specs

$(BUILD)/refuse_malloc.so: tests/cli/refuse_malloc.c
	@mkdir -p $(@D)
	$(CC) $(PREPROCESS) $(WARNINGS) $(CFLAGS) -fPIC -shared $< -o $@

specs: all $(BUILD)/refuse_malloc.so
	TRACELUA_BUILD=$(BUILD) $(SPEC_LUA) $(BUSTED) $(BUSTED_FLAGS) $(SPEC)

conformance: all
ifneq ($(wildcard $(CONFORMANCE)),)
	$(CONFORMANCE) $(if $(FLAVOR),--no-memory-cap) \
		$(addprefix --skip ,$(wildcard tests/conformance-skip.txt)) $(BUILD)/traceLua $(SUITES)
else
	@echo "skipped: there is no $(CONFORMANCE)"
endif

# Run at a release. The list is rewritten only if every name on it still exists.
public-names: all
	@$(MAKE) -s specs SPEC=tests/packs/public_names_spec.lua
	TRACELUA_BUILD=$(BUILD) LUA_CPATH_5_4='$(BUILD)/?.so;;' \
		$(LUA) scripts/public-names.lua > $(BUILD)/public-names.txt
	mv $(BUILD)/public-names.txt tests/public-names.txt
