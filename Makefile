# The front of the CMake build: see docs/building.md.

BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=

MAKEFLAGS += --no-print-directory
.NOTPARALLEL:
.PHONY: all configure everything setup demo test bench lint format clean

all: configure
	cmake --build $(BUILD) --parallel $(JOBS) --target omnisweep omnisweep_shared

configure:
	cmake -S . -B $(BUILD) $(CMAKE_FLAGS)

everything: configure
	cmake --build $(BUILD) --parallel $(JOBS)

setup:
	@scripts/setup.sh build

demo: setup all
	$(BUILD)/omnisweep demo

test:
	@scripts/setup.sh build test
	@$(MAKE) everything
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error

bench:
	$(if $(DATA),,$(error Name the data folder: make bench DATA=FOLDER))
	@scripts/setup.sh build test
	@$(MAKE) everything
	.venv/bin/python bench/run.py --data "$(DATA)" --program $(BUILD)/omnisweep

lint:
	@scripts/setup.sh build test lint
	@$(MAKE) configure
	scripts/lint.sh $(BUILD) $(JOBS)

format:
	@scripts/setup.sh lint
	scripts/lint.sh --format

clean:
	rm -rf $(BUILD)
