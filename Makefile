PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
STUBS ?= proto
# Twice the cores, as the service's tests often wait.
JOBS ?= $(shell expr 2 '*' $$(getconf _NPROCESSORS_ONLN))

# Programs for the service's tests: see docs/contributing.md.
export PATH := $(abspath $(BIN)):$(abspath .tools/bin):$(PATH)
# Or each of the tests' many processes would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint stubs check-stubs install

demo: $(INSTALLED)
	$(BIN)/python examples/demo.py $(if $(VIDEO),"$(VIDEO)")

test: $(INSTALLED)
	$(BIN)/pytest -n $(JOBS) $(TESTS)

lint: $(INSTALLED) check-stubs
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	buf lint proto

stubs: $(INSTALLED)
	$(BIN)/python -m grpc_tools.protoc -I proto --python_out=$(STUBS) --grpc_python_out=$(STUBS) \
		--mypy_out=quiet:$(STUBS) --mypy_grpc_out=quiet:$(STUBS) proto/linetrail_api/v1/*.proto

check-stubs: $(INSTALLED)
	rm -rf build/stubs && mkdir -p build/stubs
	$(MAKE) stubs STUBS=build/stubs
	diff -r -x '*.proto' -x '__*' build/stubs/linetrail_api/v1 proto/linetrail_api/v1

install: $(INSTALLED)

$(INSTALLED): pyproject.toml engine/linetrail/__init__.py  # which holds the version
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
