# `make install` and `make uninstall` take PREFIX and DESTDIR. `make deb` writes a Debian package
# under build/, and `make rockspec` a rockspec that builds from GIT_URL.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LUA_CMOD ?= $(PREFIX)/lib/lua/5.4
FLEETDIR ?= $(PREFIX)/share/tracelua
MANDIR ?= $(PREFIX)/share/man
DOCDIR ?= $(PREFIX)/share/doc/tracelua
BASHDIR ?= $(PREFIX)/share/bash-completion/completions
ZSHDIR ?= $(PREFIX)/share/zsh/site-functions
GIT_URL ?= file://$(CURDIR)

SHARE := $(BUILD)/share
GENERATE = LUA_PATH_5_4='./?.lua;;' LUA_CPATH_5_4='$(BUILD)/?.so;;' $(LUA)
GENERATOR := scripts/install/commands.lua $(BUILD)/tracelua.so
SCRIPTS := $(wildcard scripts/tracelua-*)
FLEET_MODULES := $(wildcard scripts/tracelua_fleet/*.py)
DOCUMENTS = $(wildcard README.md CHANGELOG.md CONTRIBUTING.md) $(sort $(shell find docs examples -type f ! -path '*/.*'))

.PHONY: install install-programs uninstall deb rockspec

$(SHARE)/traceLua.1: scripts/install/manual.lua $(GENERATOR)
	@mkdir -p $(@D)
	$(GENERATE) $< > $@

$(SHARE)/completion.%: scripts/install/completion.lua scripts/install/completion.% $(GENERATOR)
	@mkdir -p $(@D)
	$(GENERATE) $< $* > $@

install-programs: all
	install -D -t "$(DESTDIR)$(BINDIR)" $(BUILD)/traceLua $(SCRIPTS)
	sed -i 's|@FLEETDIR@|$(FLEETDIR)|' "$(DESTDIR)$(BINDIR)/tracelua-fleet"
	install -D -m 644 -t "$(DESTDIR)$(FLEETDIR)/tracelua_fleet" $(FLEET_MODULES)
	install -D -m 644 -t "$(DESTDIR)$(LUA_CMOD)" $(BUILD)/tracelua.so

install: install-programs $(SHARE)/traceLua.1 $(SHARE)/completion.bash $(SHARE)/completion.zsh
	install -D -m 644 $(SHARE)/traceLua.1 "$(DESTDIR)$(MANDIR)/man1/traceLua.1"
	install -D -m 644 $(SHARE)/completion.bash "$(DESTDIR)$(BASHDIR)/traceLua"
	install -D -m 644 $(SHARE)/completion.zsh "$(DESTDIR)$(ZSHDIR)/_traceLua"
	@for file in $(DOCUMENTS); do install -D -m 644 $$file "$(DESTDIR)$(DOCDIR)/$$file" || exit; done

uninstall:
	rm -f $(foreach name,traceLua $(notdir $(SCRIPTS)),"$(DESTDIR)$(BINDIR)/$(name)") \
		"$(DESTDIR)$(LUA_CMOD)/tracelua.so" "$(DESTDIR)$(MANDIR)/man1/traceLua.1" \
		"$(DESTDIR)$(BASHDIR)/traceLua" "$(DESTDIR)$(ZSHDIR)/_traceLua"
	rm -f $(foreach file,$(FLEET_MODULES:scripts/%=%),"$(DESTDIR)$(FLEETDIR)/$(file)")
	[ ! -d "$(DESTDIR)$(FLEETDIR)" ] || find "$(DESTDIR)$(FLEETDIR)" -type d -empty -delete
	@for file in $(DOCUMENTS); do rm -f "$(DESTDIR)$(DOCDIR)/$$file" || exit; done
	[ ! -d "$(DESTDIR)$(DOCDIR)" ] || find "$(DESTDIR)$(DOCDIR)" -type d -empty -delete

# The package's command is linked anew, with the distribution's shared libraries.
deb: all
	rm -rf $(BUILD)/deb $(BUILD)/traceLua
	$(MAKE) install SHARED_LIBS=1 DESTDIR=$(BUILD)/deb/debian/tracelua PREFIX=/usr \
		LUA_CMOD=$(shell pkg-config --variable=INSTALL_CMOD lua5.4) \
		ZSHDIR=/usr/share/zsh/vendor-completions
	scripts/install/deb $(BUILD)/deb $(VERSION) $(BUILD)
	@rm $(BUILD)/traceLua && $(MAKE) -s all

rockspec:
	@mkdir -p build
	sed 's|url = ".*"|url = "git+$(GIT_URL)"|' tracelua-dev-1.rockspec > build/tracelua-dev-1.rockspec
