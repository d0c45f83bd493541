# Needs only Python and make. Each target installs what it needs into .venv.

# PyBullet has wheels up to Python 3.11, and is compiled from source after that.
PYTHON ?= $(shell for p in python3.11 python3 python3.12 python3.13; do \
	$$p -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$p && break; done)
BIN := .venv/bin
# Stamps: bitbeast with only the libraries that it always needs, and with every extra and tool.
BASE := .venv/base
READY := .venv/installed
WAITING = PYTHONPATH=tools $(PYTHON) -m bitbeast_tools.process

# Byte-compiling every module is most of pip's time, so Python compiles each as it is imported.
# Where the environment forbids that, targets allow it, and `make install` compiles them all.
NO_BYTECODE := $(PYTHONDONTWRITEBYTECODE)
unexport PYTHONDONTWRITEBYTECODE
PIP = $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile

# A variable counts only on make's command line: PORT and MODEL are common in environments.
given = $(if $(filter command line,$(origin $(1))),$($(1)))
option = $(if $(call given,$(1)),--$(2) '$(subst ','\'',$($(1)))')
NEURONS = $(call option,MODEL,model) $(call option,BITS,bits) $(call option,PLUGIN,plugin) \
	$(call option,WEIGHT_BITS,weight-bits) $(call option,STATE_BITS,state-bits)
CORE = $(NEURONS) $(call option,TICK,tick) $(call option,LANES,lanes)
TARGET = $(call option,BOARD,board) $(call option,BACKEND,backend)

.PHONY: help install hil sim flash test test-board accept lint bench docs icarus

help:
	@echo 'make hil      evolve a pole balancer on the virtual board, or on PORT=DEVICE'
	@echo 'make sim      every cocotb bench; MODEL= BITS= BACKEND=mcu SEED= WAVES=1'
	@echo 'make flash    build and program; BOARD= MODEL= BITS= BACKEND=mcu LANES= PORT='
	@echo '              or, for a robot with no host, CONTROLLER=RUN PINS=FILE.toml'
	@echo 'make test     the tests'
	@echo 'make test-board PORT=DEVICE   the tests of a board, whichever core it holds'
	@echo 'make accept   the checks that take too long for CI'
	@echo 'make lint     style, types and the order of imports'
	@echo 'make bench    the benchmarks'
	@echo 'make docs     rewrite the tables of keys in docs/keys from the code'
	@echo 'make install  only make .venv, which holds the bitbeast command and every extra'

install: $(READY)
ifneq ($(NO_BYTECODE),)  # some libraries ship files that do not compile, which pip ignores too
	@$(WAITING) 'Byte-compiling' $(BIN)/python -W ignore -m compileall -qq -j0 .venv/lib || true
endif

$(BASE): pyproject.toml requirements.lock
	@test -n "$(PYTHON)" || { echo 'error: bitbeast needs Python 3.11 or later' >&2; exit 1; }
	@$(WAITING) 'Making .venv' $(PYTHON) -m venv .venv
	@$(WAITING) 'Installing bitbeast and its libraries (once; about a minute)' \
		$(PIP) -c requirements.lock -e .
	@touch $@

$(READY): $(BASE)
	@$(WAITING) 'Installing every extra and development tool (once; about a minute)' \
		$(PIP) -r requirements.lock
	@touch $@

icarus: $(READY)
	@$(BIN)/python -m bitbeast_tools.icarus

hil: $(BASE)
	$(BIN)/bitbeast evolve examples/hil.toml --backend fpga $(strip $(NEURONS) $(TARGET) \
		$(or $(call option,PORT,port),--port virtual) $(call option,SEED,seed) \
		$(if $(call given,TICK),--set 'tick=$(TICK)')) --out runs/hil-$$(date +%Y%m%d-%H%M%S)

sim: icarus
	$(BIN)/bitbeast sim $(strip $(CORE) $(call option,BACKEND,backend) $(call option,SEED,seed) \
		$(if $(filter-out 0,$(WAVES)),--waves))

flash: $(READY)
	$(BIN)/bitbeast flash $(strip $(TARGET) $(CORE) $(call option,PORT,port) \
		$(call option,CONTROLLER,controller) $(call option,PINS,pins))

test: icarus
	$(BIN)/pytest -n auto

test-board: $(READY)
	$(BIN)/pytest tests/hardware $(strip $(call option,PORT,port) $(call option,BOARD,board) \
		$(call option,PLUGIN,model-plugin))

accept: sim
	$(BIN)/pytest -n auto -m accept

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(READY)
	$(BIN)/python docs/keys/make.py

bench: $(READY)
	@for name in benchmarks/[a-z]*.py; do $(BIN)/python $$name || exit 1; done
