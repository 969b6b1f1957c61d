# `make record-check` runs `traceLua record` with the real trace-cmd and perf in an emulated Debian
# kernel, and then each metric on what they wrote. It takes METRICS and RECORDERS, and is not in CI.

.PHONY: record-check
record-check: all
	@scripts/setup guest
	METRICS="$(METRICS)" RECORDERS="$(RECORDERS)" tests/record/guest/run $(BUILD)/traceLua build/guest
