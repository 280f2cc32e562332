# Every target fetches what it needs into ~/.cache/levada. Python 3 and make are the only prerequisites.

WITH_TOOLS := scripts/toolchain
JOBS ?= $(shell nproc)
FUZZ_SECONDS ?= 60
PREFIX ?= /usr/local
# The tests mostly wait for servers, so more of them run at once than there are cores.
SIDE_BY_SIDE := --numprocesses 4 --dist loadfile

.PHONY: build package install uninstall demo test test-all unit-test lint format bench fuzz sanitize clean configure help
.NOTPARALLEL:

build: configure  ## Build the optimised build/levada
	$(WITH_TOOLS) cmake --build build --parallel $(JOBS) --target levada

package: build  ## Pack levada and its libraries into build/levada-VERSION-linux-ARCH.tar.gz
	$(WITH_TOOLS) python scripts/package.py archive build

install: build  ## Install the same files under PREFIX, by default /usr/local; DESTDIR is put before that
	$(WITH_TOOLS) python scripts/package.py install --prefix "$(PREFIX)" --destdir "$(DESTDIR)"

uninstall:  ## Remove them
	python3 scripts/package.py uninstall --prefix "$(PREFIX)" --destdir "$(DESTDIR)"

demo: build  ## Watch the changes of a private MySQL server flow
	@$(WITH_TOOLS) python scripts/demo.py

test: build unit-test lint  ## Run the unit tests, the linters and the end-to-end tests
	$(WITH_TOOLS) pytest -m "not slow" $(SIDE_BY_SIDE)

test-all: test  ## Also run the slow tests, a short fuzz and the sanitizers
	$(WITH_TOOLS) pytest -m slow $(SIDE_BY_SIDE)
	$(MAKE) fuzz FUZZ_SECONDS=10
	$(MAKE) sanitize

unit-test: configure  ## Run the unit tests alone
	$(WITH_TOOLS) cmake --build build --parallel $(JOBS) --target test_programs
	$(WITH_TOOLS) ctest --test-dir build --parallel $(JOBS) --output-on-failure

lint:  ## Check the formatting, and run clang-tidy, ruff and mypy
	scripts/lint

format:  ## Format the C++ and the Python
	scripts/lint --format

bench: build  ## Measure levada beside its limits and peers; BENCH="copy --no-peers" narrows that
	bench/run $(BENCH)

fuzz:  ## Run each fuzzer for FUZZ_SECONDS; FUZZERS="NAME..." chooses some
	$(WITH_TOOLS) cmake --preset fuzz --log-level=WARNING
	$(WITH_TOOLS) cmake --build build/fuzz --parallel $(JOBS) --target fuzz_programs
	$(WITH_TOOLS) python scripts/fuzz.py --seconds $(FUZZ_SECONDS) $(FUZZERS)

sanitize:  ## Run every test under the address and undefined-behaviour sanitizers, then under the thread sanitizer
	$(WITH_TOOLS) python -m scripts.sanitize --jobs $(JOBS) address --numprocesses 2 --dist loadfile
	$(WITH_TOOLS) python -m scripts.sanitize --jobs $(JOBS) thread --numprocesses 2 --dist loadfile

clean:  ## Delete what was built; the cache of tools and servers stays
	rm -rf build .mypy_cache .pytest_cache .ruff_cache

configure:
	$(WITH_TOOLS) cmake --preset release --log-level=WARNING

help:  ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1\t\2/p' Makefile | expand -t 12
