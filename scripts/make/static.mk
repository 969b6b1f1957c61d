# `make static` builds build/static/traceLua, which needs no shared library. With ARCH=arm64 it is
# crossed, and is build/static-arm64/traceLua. `make static-check` runs that under qemu-user.

STATIC_FLAVOR = static$(if $(ARCH),-$(ARCH))
TRIPLET_amd64 := x86_64-linux-gnu
TRIPLET_arm64 := aarch64-linux-gnu
QEMU_amd64 := qemu-x86_64
QEMU_arm64 := qemu-aarch64

ifneq ($(filter static static-%,$(FLAVOR)),)
libraries = $(static_libraries)
override LDFLAGS += -static
endif

# The other architecture's libraries are unpacked under build/, so nothing need be installed.
ifneq ($(filter static-%,$(FLAVOR)),)
TRIPLET = $(or $(TRIPLET_$(ARCH)),$(error ARCH is arm64 or amd64, not $(ARCH)))
SYSROOT = $(CURDIR)/build/sysroot-$(ARCH)
CROSS_CC ?= $(TRIPLET)-gcc
override CC := $(CROSS_CC) --sysroot=$(SYSROOT)
PKG_CONFIG := PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) \
	PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/$(TRIPLET)/pkgconfig:$(SYSROOT)/usr/share/pkgconfig \
	$(PKG_CONFIG)
endif

build/sysroot-%/unpacked: scripts/setup scripts/sysroot
	@rm -rf $(@D)
	scripts/sysroot $* $(@D)
	@touch $@

.PHONY: static static-check
static: $(if $(ARCH),build/sysroot-$(ARCH)/unpacked)
	@$(MAKE) FLAVOR=$(STATIC_FLAVOR) build/$(STATIC_FLAVOR)/traceLua

static-check: all static
	tests/install/same-answers $(BUILD)/traceLua build/$(STATIC_FLAVOR)/traceLua $(QEMU_$(ARCH))
