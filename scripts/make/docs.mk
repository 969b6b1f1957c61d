# `make docs` rewrites the generated pages of the manual, tables.md, api.md and library.md.

.PHONY: docs
docs: $(BUILD)/tracelua.so
	LUA_CPATH='$(BUILD)/?.so' $(SPEC_LUA) scripts/docs.lua docs

examples/android.pb: tests/support/phone.lua | $(BUILD)/tracelua.so
	LUA_CPATH='$(BUILD)/?.so;;' $(SPEC_LUA) -e 'io.write(dofile "$<")' > $@
