# `make lint` checks all code, tests too; `make format` fixes the layout of the C.
# `make layers` checks only that no folders depend on each other in a cycle.

C_FILES = $(sort $(shell find parser runtime scripts tests -name '*.[ch]' 2>/dev/null))
PYTHON_FILES = $(shell grep -rlsI '^\#!.*python' scripts tests)
PYTHON_SOURCES = $(filter scripts/%,$(PYTHON_FILES))
TIDY_STAMPS = $(patsubst %,build/tidy/%.ok,$(filter %.c,$(C_FILES)))

# At its default of 225,000 steps a function, the analyzer alone would use up CI's time.
ANALYZER = -Xclang -analyzer-config -Xclang max-nodes=50000

.PHONY: lint format tidy layers
lint: tidy layers
	clang-format --dry-run --Werror $(C_FILES)
	luacheck -q . .luacheckrc scripts/check-layers
	$(if $(PYTHON_FILES),flake8 --max-line-length 100 $(PYTHON_FILES) scripts)
	$(foreach file,$(PYTHON_SOURCES),\
		MYPYPATH=scripts:scripts/bench mypy --strict --cache-dir build/mypy $(file) &&) true

layers:
	scripts/check-layers parser runtime lua/tracelua

tidy: $(TIDY_STAMPS)

build/tidy/%.ok: % .clang-tidy $(filter %.h,$(C_FILES)) $(PROTO_SOURCES)
	@mkdir -p $(@D)
	clang-tidy --quiet $< -- $(PREPROCESS) $(LUA_CFLAGS) $(ANALYZER)
	@touch $@

format:
	clang-format -i $(C_FILES)
