PYTHON ?= python3
VENV := .venv
BIN := $(CURDIR)/$(VENV)/bin
READY := $(VENV)/.ready
BENCHMARKS ?= server audit fix verify proof checkout memory learning registry affected team endurance faults

.PHONY: test test-fast demo lint audit bench docs constraints

# Hundreds of tests start HexaCore, and where Python may write no bytecode each would compile it again.
test: $(READY)
	"$(BIN)/python" -m compileall -q -x templates hexacore
	"$(BIN)/python" -m pytest -n 3 --dist loadfile --no-loadscope-reorder $(ARGS)

test-fast:
	$(MAKE) test ARGS='-m "not (toolchain or engine or slow)" $(ARGS)'

# Two Python slices in a scratch folder. The environment's pytest stands in for the project's own.
demo: $(READY)
	@folder=$$(mktemp -d) && echo "Working in $$folder" >&2 && \
	PATH="$(BIN):$$PATH" "$(BIN)/hexacore" --workspace "$$folder" \
		orchestrate python orders,invoices --description "Take orders and bill them" && \
	echo "See the run with: $(VENV)/bin/hexacore ui" >&2

lint: $(READY)
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/mypy" --platform win32 --cache-dir .mypy_cache/win32

audit: $(READY)
	"$(BIN)/hexacore" arch --strict

bench: $(READY)
	for name in $(BENCHMARKS); do echo "== $$name"; "$(BIN)/python" -m benchmarks.$$name || exit; done

docs: $(READY)
	"$(BIN)/python" -m scripts.tools_page
	"$(BIN)/hexacore" stacks --schema > docs/stacks.schema.json

constraints: $(READY)
	"$(BIN)/python" -m pip freeze --exclude-editable > constraints.txt

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	"$(BIN)/python" -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
