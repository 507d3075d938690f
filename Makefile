# `make` trains on the embedded sample and writes the report. Each file of conf/study is a
# target: `make table1`, `make figure6`, `make paper`, `make techniques`.
#   make table1 BUDGET=quick SEEDS=1 DATA_DIR=~/data ARGS="trainer.precision=fp32"

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
STUDIES := $(basename $(notdir $(wildcard conf/study/*.yaml)))

# The values reach the shell through the environment, so a path may hold any character.
export BUDGET SEEDS DATA_DIR
OPTIONS := $${BUDGET:+"budget=$$BUDGET"} $${SEEDS:+"seeds=$$SEEDS"} $${DATA_DIR:+"data_dir=$$DATA_DIR"}

.PHONY: demo setup test test-slow kernels lint report $(STUDIES)

demo: $(READY)
	@$(BIN)/repro train experiment=demo $(ARGS)
	@$(BIN)/repro report $(ARGS)
	@echo
	@echo "That was a quick demo, and not the paper's recipe. Next, you could:"
	@echo "  Open the report, or read the tutorial:  docs/tutorial.ipynb"
	@echo "  Change a setting, and compare the runs: make ARGS=architecture.pieces=4"
	@echo "  Download MNIST and reproduce Table 1:   make table1"
	@echo "  See every command:                      $(BIN)/repro --help"

$(STUDIES): $(READY)
	@$(BIN)/repro study $@ $(OPTIONS) $(ARGS)

report: $(READY)
	@$(BIN)/repro report $(ARGS)

# The tests wait for this, or else those that run side by side would each compile the kernels.
kernels: $(READY)
	@$(BIN)/python -c "import repro.kernels as k; print('On the CPU, the tests use', k.describe())"

test: kernels
	$(BIN)/pytest -m "not slow" $(ARGS)

test-slow: $(READY)
	$(BIN)/pytest -m slow $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: $(READY)

# TORCH names a build of PyTorch: `make TORCH=cpu`, or `make TORCH=cu126` for an older GPU or
# driver. The build stays until another is named.
TORCH_INDEX ?= https://download.pytorch.org/whl/$(TORCH)

define make_venv
@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
endef

$(READY): pyproject.toml $(if $(TORCH),$(VENV)/.torch-$(TORCH))
	$(make_venv)
	$(BIN)/pip install --quiet --editable ".[dev]"
	@touch $@

# Without --force-reinstall, pip takes the installed build to be good enough.
$(VENV)/.torch-$(TORCH):
	$(make_venv)
	$(BIN)/pip install --quiet --force-reinstall --index-url $(TORCH_INDEX) torch torchvision
	@rm -f $(VENV)/.torch-*
	@touch $@
