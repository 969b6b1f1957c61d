# `make bench` measures the targets of docs/performance.md. ONLY="cpu tables" picks some cases,
# and TRACE_PROCESSOR=PATH runs Perfetto's trace_processor_shell beside them.

SHARED ?= ../shared
RUNS ?= 5
LAST_RELEASE ?= 006676a

.PHONY: bench
bench: all
	@scripts/setup bench
	scripts/bench/run --program $(BUILD)/traceLua --shared $(SHARED) --folder build/bench \
		--release $(LAST_RELEASE) --runs $(RUNS) $(ONLY)
