# `make run` and `make test` need only Python 3.11 or later. Each installs what it uses into .venv.

PYTHON ?= $(shell for python in python3 python3.13 python3.12 python3.11 python3.14; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$python && break; done)
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet

.PHONY: run install test test-browser test-imap test-long test-ollama test-ssh test-systemd test-tune test-voice test-wheel chaos chaos-short lint bench docs lock leaning graphs adapters test-claude-code

run: install
	$(BIN)/brainctl init
	exec $(BIN)/brainctl run

install: .venv/installed

# The tests start hundreds of processes, and some environments keep Python from caching bytecode.
test: .venv/installed-dev
	$(BIN)/python -m compileall -q brain_daemon workers
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

test-long: .venv/installed-dev
	$(BIN)/pytest -m long --numprocesses auto --maxprocesses 4

# Uses the ollama on PATH, or the one that OLLAMA names. It starts a server of its own.
test-ollama: .venv/installed-dev
	$(BIN)/pytest -m ollama

# Needs OpenSSH's server and rsync. It starts an sshd of its own, on loopback.
test-ssh: .venv/installed-dev
	$(BIN)/pytest -m ssh

# Needs Dovecot. It starts one of its own, on loopback.
test-imap: .venv/installed-dev
	$(BIN)/pytest -m imap

# Needs espeak-ng. It installs the voice extra, and downloads the speech model.
test-voice: .venv/installed-dev
	$(PIP) -r requirements-voice.lock
	$(BIN)/pytest -m voice

# Needs Ollama, as test-ollama does, and on Linux OpenBLAS. It installs the tune extra.
test-tune: .venv/installed-dev
	$(PIP) -r requirements-tune.lock
	$(BIN)/pytest -m tune --capture no

# Needs Chromium on the PATH, or the one that CHROMIUM names.
test-browser: .venv/installed-dev
	$(BIN)/pytest -m browser

# Needs Linux, npm and the right to make a network namespace. Claude Code runs with loopback alone.
test-claude-code: .venv/installed-dev
	npm install --silent --no-save --prefix .tools/claude-code @anthropic-ai/claude-code@2.1.358
	$(BIN)/pytest -m claude_code

# Needs root and systemd's binary. It starts a user manager of its own.
test-systemd: .venv/installed-dev
	$(BIN)/pytest -m systemd

# Needs Linux, libfaketime and util-linux. SEED=7 repeats a run, and ONLY="full-disk" picks faults.
chaos: .venv/installed-dev
	$(BIN)/python -m chaos $(if $(SEED),--seed $(SEED)) $(ONLY)

chaos-short: .venv/installed-dev
	$(BIN)/python -m chaos --short --seed 1

test-wheel: .venv/installed-dev
	$(BIN)/python -m scripts.check_install

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# DATA names the folder of public data sets, and PEER a Python that has basic-memory. See docs/benchmarks.md.
bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(if $(DATA),--data "$(DATA)") $(if $(PEER),--peer "$(PEER)") $(if $(KEEP),--keep "$(KEEP)") $(ONLY)

docs: .venv/installed-dev
	$(BIN)/python -m scripts.write_reference

lock: .venv/installed-dev
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header pyproject.toml -o requirements.lock
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --extra dev -c requirements.lock pyproject.toml -o requirements-dev.lock
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --extra voice -c requirements.lock pyproject.toml -o requirements-voice.lock
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --extra tune -c requirements-dev.lock pyproject.toml -o requirements-tune.lock

leaning: .venv/installed-dev
	$(BIN)/python -m scripts.fit_leaning

# These two install PyTorch into an environment of its own. See docs/models.md.
graphs: .venv-training/installed
	.venv-training/bin/python -m scripts.training.graphs

# The variables keep glibc from handing each large tensor's memory back, which is slow.
adapters: .venv-training/installed
	MALLOC_MMAP_THRESHOLD_=4000000000 MALLOC_TRIM_THRESHOLD_=4000000000 \
		.venv-training/bin/python -m scripts.training $(ONLY)

.venv-training/installed: requirements.lock
	$(PYTHON) -m venv .venv-training
	.venv-training/bin/pip install --quiet -r requirements.lock
	.venv-training/bin/pip install --quiet torch==2.13.0 transformers==5.27.1 onnx
	@touch $@

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Python 3.11 or later is needed. Name it: make PYTHON=/path/to/python"; exit 1; }
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.lock | $(BIN)/pip
	@echo "Installing into .venv, which takes a minute the first time."
	$(PIP) -r requirements.lock
	$(PIP) --no-deps --editable .
	@touch $@

.venv/installed-dev: .venv/installed requirements-dev.lock
	$(PIP) -r requirements-dev.lock
	@touch $@
