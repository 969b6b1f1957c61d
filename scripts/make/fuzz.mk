# `make fuzz` runs each fuzz target, or TARGET, for SECONDS, and keeps what it learns in CORPUS.
# `make fuzz-quick` is the same for a few seconds each, and fails each allocation in turn.
# `make coverage` gives the line coverage of parser/ from the specs and the corpus together.

TARGET ?= perfetto text dat perf kmsg json profiles archive bundle expr
SECONDS ?= 60
CORPUS ?= build/corpus
FUZZ_FLAGS ?=
STARVED ?= perfetto/generic.pftrace text/atrace-z.atrace dat/v7-zstd.dat perf/zstd.perf.data \
	json/phases.json profiles/report.trace profiles/script.txt

SANITIZE_fuzz := $(SANITIZE_asan) -gline-tables-only -fsanitize=fuzzer-no-link
SANITIZE_coverage := -O1 -g0 -fprofile-instr-generate -fcoverage-mapping
ifneq ($(filter fuzz coverage,$(FLAVOR)),)
override CC := clang
endif

# Tracing comparisons helps where input is parsed. Elsewhere it only halves the speed.
$(foreach part,base import stream model trace subjects,build/fuzz/obj/parser/$(part)/%.o) \
build/fuzz/obj/tests/%.o: SANITIZE_fuzz += -fno-sanitize-coverage=trace-cmp

fuzzer_of = fuzz-$(or $(filter bundle expr,$(1)),readers)
inputs_of = $(CORPUS)/$(1) $(wildcard tests/fuzz/seeds/$(1) tests/fuzz/failed/$(1))

FUZZ_OBJECTS := $(PARSER_OBJECTS) $(call objects,tests/fuzz/mutate.c)

$(BUILD)/fuzz-readers: $(FUZZ_OBJECTS) $(call objects,tests/fuzz/readers.c)
	$(LINK) -fsanitize=fuzzer -Wl,--wrap=realloc,--wrap=tl_elf_open $^ $(PARSER_LIBS) -o $@

$(BUILD)/fuzz-bundle: $(FUZZ_OBJECTS) $(call objects,tests/fuzz/bundle.c tests/fuzz/oracle.c)
	$(LINK) -fsanitize=fuzzer $^ $(PARSER_LIBS) -o $@

$(BUILD)/fuzz-expr: $(PARSER_OBJECTS) \
		$(call objects,tests/fuzz/expr.c $(call sources,runtime/query runtime/bind))
	$(LINK) -fsanitize=fuzzer $^ $(shell pkg-config --libs lua5.4) $(PARSER_LIBS) -o $@

$(call objects,$(wildcard tests/fuzz/*.c)): $(PROTO_SOURCES)

# libFuzzer runs every input that it is given before it makes new ones, so each run replays those
# that once failed. A new failure is saved among them.
define run_fuzzer
	@mkdir -p $(CORPUS)/$(1) tests/fuzz/failed/$(1)
	@ASAN_OPTIONS=malloc_context_size=4:quarantine_size_mb=32 $(BUILD)/$(call fuzzer_of,$(1)) \
		-max_total_time=$(SECONDS) -max_len=20000 -timeout=25 -entropic=0 -len_control=100 \
		-malloc_limit_mb=512 -artifact_prefix=tests/fuzz/failed/$(1)/ $(FUZZ_FLAGS) \
		$(call inputs_of,$(1)) >$(BUILD)/$(1).log 2>&1 || { tail -n 60 $(BUILD)/$(1).log; false; }
	@echo "$(1): $$(tail -n 1 $(BUILD)/$(1).log)"

endef

.PHONY: fuzz fuzz-quick fuzzers run-fuzzers coverage
fuzzers: $(BUILD)/fuzz-readers $(BUILD)/fuzz-bundle $(BUILD)/fuzz-expr

run-fuzzers: fuzzers
	$(foreach target,$(TARGET),$(call run_fuzzer,$(target)))

fuzz:
	@$(MAKE) -s FLAVOR=fuzz run-fuzzers

fuzz-quick:
	@$(MAKE) -s FLAVOR=fuzz run-fuzzers SECONDS=3 FUZZ_FLAGS=-seed=1
	@REFUSE_EACH=1 build/fuzz/fuzz-readers $(addprefix tests/fuzz/seeds/,$(STARVED)) \
		>build/fuzz/starved.log 2>&1 || { tail -n 60 build/fuzz/starved.log; false; }

PROFILES := build/coverage/profiles
COVERING := $(addprefix tests/,perfetto text dat perf profilers kmsg import android hostile metrics)

coverage: export LLVM_PROFILE_FILE = $(CURDIR)/$(PROFILES)/%m.profraw
coverage:
	@rm -rf $(PROFILES)
	@$(MAKE) -s FLAVOR=coverage run-fuzzers FUZZ_FLAGS=-runs=0
	@$(MAKE) -s FLAVOR=coverage specs SPEC="$(COVERING)"
	@llvm-profdata merge --failure-mode=all -o $(PROFILES)/all $(PROFILES)/*.profraw
	@llvm-cov report -instr-profile $(PROFILES)/all build/coverage/tracelua.so parser | \
		awk 'NF == 13 && $$8 { printf "%-32s %6d lines %8s\n", $$1, $$8, $$10 }'
