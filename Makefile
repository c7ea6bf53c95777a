# The first Python on PATH that is 3.11 or later. Override with `make PYTHON=...`.
PYTHON ?= $(shell for p in python3 python3.14 python3.13 python3.12 python3.11 python; do \
	$$p -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$p && break; done)
BIN := .venv/bin

.PHONY: demo install test lint browser debian-browser

demo: install
	$(BIN)/partwise demo $(ARGS)

install: .venv/installed
	@$(BIN)/partwise install-redis >/dev/null

test: .venv/installed-dev install browser
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

HAS_CHROMIUM = { command -v "$${CHROMIUM:-chromium}" || command -v chromium-browser \
	|| command -v google-chrome; } >/dev/null

# Debian's Chromium where there is one to install, and Playwright's own build elsewhere.
browser: debian-browser .venv/installed-dev
	@$(HAS_CHROMIUM) || $(BIN)/playwright install --with-deps chromium

debian-browser:
	@if ! $(HAS_CHROMIUM) && grep -qs '^ID=debian' /etc/os-release; then \
		sudo=$$([ "$$(id -u)" = 0 ] || echo sudo); \
		$$sudo apt-get update -qq && $$sudo apt-get install -y -qq chromium; fi

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Partwise needs Python 3.11 or later." >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@ .venv/installed
