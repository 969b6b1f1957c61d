# `make demo` installs what the build needs, builds, and runs three metrics on the example trace.

JOBS = -j$(shell nproc 2>/dev/null || echo 2)

.PHONY: demo
demo:
	@scripts/setup build
	@echo "Building..."
	@$(MAKE) -s $(JOBS) all
	@for metric in cpu overrun oom; do \
		printf '\n$$ %s\n' "$(BUILD)/traceLua metrics/$$metric.lua examples/trace.pb"; \
		$(BUILD)/traceLua metrics/$$metric.lua examples/trace.pb || exit; \
	done
