PYTHON ?= python3
VENV ?= .venv
TORCH := torch==2.13.0
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test test-bounds test-gpu torch-cpu lint docs test-lowest test-newest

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
		tests/solvers/test_sparse_partial.py tests/solvers/test_points.py \
		tests/solvers/test_small_transport.py \
		tests/solvers/test_gromov.py tests/features/test_word_movers.py \
		tests/ranking/test_learners.py

# Checks the entropic solvers on CUDA against NumPy, and times them beside POT. Without a
# GPU, it says so and does both on CPU tensors. A PyTorch that is installed stays.
test-gpu: $(VENV)/.installed
	$(BIN)/python -c 'import torch' 2>/dev/null || $(BIN)/python -m pip install --quiet $(TORCH)
	$(BIN)/python -m pytest tests/solvers/test_device.py
	$(BIN)/python -m experiments benchmark --parts tensors --rerun --output build/$@

# The tests of gradients skip without PyTorch. "+cpu" never matches a CUDA build.
torch-cpu: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet $(TORCH)+cpu 2>/dev/null || \
		$(BIN)/python -m pip install --quiet $(TORCH)+cpu --index-url https://download.pytorch.org/whl/cpu

lint: $(VENV)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Runs every example of the gallery, and fails on any warning.
docs: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet --editable '.[docs]'
	rm -rf build/docs docs/api docs/gallery
	$(BIN)/python -m sphinx --fail-on-warning --quiet docs build/docs

# The oldest and the newest versions that pyproject.toml allows, each in a new environment.
# The newest need a recent Python; uv fetches one that is not on PATH.
test-lowest: RESOLUTION := lowest-direct
test-lowest: ON_PYTHON ?= 3.11
test-newest: RESOLUTION := highest
test-newest: ON_PYTHON ?= 3.14
test-lowest test-newest: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv venv --quiet --clear --python $(ON_PYTHON) build/$@
	$(BIN)/uv pip install --quiet --python build/$@ --upgrade --resolution $(RESOLUTION) --editable '.[dev]'
	$(BIN)/uv pip list --python build/$@ --outdated
	touch build/$@/.installed
	$(MAKE) test VENV=build/$@
