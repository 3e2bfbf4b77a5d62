PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-bounds lint test-lowest test-newest

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

demo: $(VENV)/.installed
	$(BIN)/python examples/demo.py

# The test workers already use every core.
test: $(VENV)/.installed
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

# The compiled kernels check no index. This runs their tests with checks, compiled apart.
test-bounds: $(VENV)/.installed
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=build/$@ OMP_NUM_THREADS=1 $(BIN)/python -m pytest \
		tests/solvers/test_sparse_partial.py tests/solvers/test_small_transport.py \
		tests/solvers/test_gromov.py tests/features/test_word_movers.py

lint: $(VENV)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The oldest and the newest versions that pyproject.toml allows, each in a new environment.
test-lowest: RESOLUTION := lowest-direct
test-newest: RESOLUTION := highest
test-lowest test-newest: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python build/$@
	$(BIN)/uv pip install --quiet --python build/$@ --resolution $(RESOLUTION) --editable '.[dev]'
	touch build/$@/.installed
	$(MAKE) test VENV=build/$@
