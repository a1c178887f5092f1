PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
CLIENTS ?= .venv-clients
# Bytecode is written for what is imported, which is a small part of what is installed.
unexport PYTHONDONTWRITEBYTECODE
# Two test processes, each with one OpenMP and BLAS thread: more only spin against each other.
# They share what they compile, and reuse freed memory in place of mapping it afresh.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
	MALLOC_ARENA_MAX=1 MALLOC_MMAP_THRESHOLD_=1000000000 MALLOC_TRIM_THRESHOLD_=2000000000 \
	GLIBC_TUNABLES=glibc.malloc.hugetlb=1 \
	JAX_COMPILATION_CACHE_DIR="$(CURDIR)/.pytest_cache/jax" JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS=0.2 \
	$(BIN)/pytest -n 2 --dist loadfile

.PHONY: demo test quick lint clients

demo: $(VENV)/.plain
	$(BIN)/hicarn demo demo

test: $(VENV)/.full
	$(PYTEST)

quick: $(VENV)/.full
	$(PYTEST) -m "not slow"

lint: $(VENV)/.full
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

# Other programs, to try on our outputs: set HICARN_CLIENTS to this folder. They are apart because
# cooltools needs pandas 2. They compile, and hic-straw needs the headers of libcurl and zlib.
clients: $(CLIENTS)/.done

$(CLIENTS)/.done:
	$(PYTHON) -m venv $(CLIENTS)
	$(CLIENTS)/bin/pip install --quiet cooltools==0.7.1 hic-straw==1.3.1 mustache-hic==1.3.3 "pandas<3"
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.plain: setup.cfg | $(BIN)/python
	$(BIN)/pip install --quiet -e .
	touch $@

$(VENV)/.full: setup.cfg | $(BIN)/python
	$(BIN)/pip install --quiet --no-compile -e ".[train,test]"
	touch $@ $(VENV)/.plain
