PREFIX ?= /usr/local
SYSCONFDIR ?= /etc
DESTDIR ?=
PROFILE ?= release
export PREFIX SYSCONFDIR DESTDIR PROFILE

# rustup's folder is not on every shell's PATH.
export PATH := $(PATH):$(HOME)/.cargo/bin

.PHONY: build run test validate install uninstall deb dist clean
.NOTPARALLEL:

build:
	@scripts/setup.sh build
	@scripts/cargo.sh build --locked --profile $(PROFILE) --workspace --exclude utests --exclude xtask

run: build
	@"$$(scripts/built.sh)/cruller" demo

test:
	@scripts/setup.sh test
	. utest/setenv.sh && cargo test

validate:
	@scripts/setup.sh applications
	cargo xtask validate

install: build
	@scripts/install.sh install

uninstall:
	@scripts/install.sh uninstall

deb: build
	@scripts/deb.sh

dist:
	@scripts/setup.sh dist
	@scripts/dist.sh

clean:
	@scripts/cargo.sh clean
