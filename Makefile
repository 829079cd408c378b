PREFIX ?= $(HOME)/.local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PACKAGES ?= ./...
BENCH ?= .

# The leading dot keeps `go ./...` and the linter out of the tools' own sources.
TOOLS := .tools
TOOLS_BIN := $(CURDIR)/$(TOOLS)/bin

LINTER_VERSION := 2.12.2
LINTER_HOME := $(TOOLS)/golangci-lint-$(LINTER_VERSION)
LINTER := $(LINTER_HOME)/bin/golangci-lint

NVIM_VERSION := 0.12.2
NVIM_HOME := $(TOOLS)/nvim-$(NVIM_VERSION)
NVIM := $(NVIM_HOME)/bin/nvim

PYTEST_VERSION := 8.4.2
PYTEST_HOME := $(TOOLS)/pytest-$(PYTEST_VERSION)
PYTEST := $(PYTEST_HOME)/bin/pytest

.PHONY: help build install tools demo test bench lint clean

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "  make %-8s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/shadowlens
	CGO_ENABLED=0 go build -trimpath -ldflags "-X main.version=$(VERSION)" -o bin/shadowlens ./cmd/shadowlens

# A shell need not expand the tilde of PREFIX=~/dir, and quotes would keep it.
install: BINDIR = $(DESTDIR)$(PREFIX:~/%=$(HOME)/%)/bin
install: build ## Copy it to PREFIX/bin (default ~/.local/bin)
	install -d "$(BINDIR)"
	install -m 755 bin/shadowlens "$(BINDIR)/shadowlens"

tools: build ## Install the pinned pyright, ruff and uv in .tools
	SHADOWLENS_DATA_DIR="$(CURDIR)/$(TOOLS)" bin/shadowlens tools install

# $(call show,PATCH,STATUS) checks one of the demo's patches, and fails unless shadowlens exits with STATUS.
# It does without the daemon, so that nothing is left running.
define show
@printf '\n$$ shadowlens check $(1)\n'
@cd testdata/demo && ../../bin/shadowlens check --no-daemon $(1); \
	status=$$?; [ $$status -eq $(2) ] || { echo "demo: $(1) gave exit status $$status, not $(2)" >&2; exit 1; }
endef

# The tools are named one by one: on PATH they would be refused, as part of the repository that holds the workspace.
demo: export SHADOWLENS_PYRIGHT = $(TOOLS_BIN)/pyright
demo: export SHADOWLENS_PYRIGHT_LANGSERVER = $(TOOLS_BIN)/pyright-langserver
demo: export SHADOWLENS_RUFF = $(TOOLS_BIN)/ruff
demo: export SHADOWLENS_UV = $(TOOLS_BIN)/uv
demo: export SHADOWLENS_RUNTIME_DIR = $(CURDIR)/$(TOOLS)/run
demo: tools ## Check a breaking and a harmless patch against testdata/demo
	$(call show,breaking.patch,1)
	$(call show,harmless.patch,0)

# The tests run outside tools, whose changes Go's test cache cannot see.
test: lint tools $(NVIM) $(PYTEST) ## Lint, then run the tests with the race detector against the real tools
	PATH="$(TOOLS_BIN):$(CURDIR)/$(NVIM_HOME)/bin:$(CURDIR)/$(PYTEST_HOME)/bin:$$PATH" go test -race -count=1 $(PACKAGES)

bench: tools ## Run the benchmarks, which need micromamba; BENCH=Editor picks some
	PATH="$(TOOLS_BIN):$$PATH" go test -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 0 ./internal/bench

lint: $(LINTER) ## Run golangci-lint; PACKAGES=./internal/patch narrows it, and the tests
	$(LINTER) run $(PACKAGES)

# conda-forge has a ready binary; building the same version takes minutes.
$(LINTER):
	@echo "Installing golangci-lint $(LINTER_VERSION) in $(LINTER_HOME)"
	@for conda in micromamba conda; do \
		command -v $$conda >/dev/null || continue; \
		rm -rf $(LINTER_HOME); \
		$$conda create -y -q -p "$(CURDIR)/$(LINTER_HOME)" --override-channels -c conda-forge \
			golangci-lint=$(LINTER_VERSION) >/dev/null && exit; \
	done; \
	GOBIN="$(CURDIR)/$(LINTER_HOME)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINTER_VERSION)

# Without conda, the tests use the nvim on PATH.
$(NVIM):
	@echo "Installing Neovim $(NVIM_VERSION) in $(NVIM_HOME)"
	@for conda in micromamba conda; do \
		command -v $$conda >/dev/null || continue; \
		rm -rf $(NVIM_HOME); \
		$$conda create -y -q -p "$(CURDIR)/$(NVIM_HOME)" --override-channels -c conda-forge \
			nvim=$(NVIM_VERSION) >/dev/null && exit; \
	done; \
	command -v nvim >/dev/null || { echo "The tests need Neovim 0.11 or newer: install it, or micromamba." >&2; exit 1; }

# Without conda, the tests use the pytest on PATH. They make editable installs with the setuptools beside it.
$(PYTEST):
	@echo "Installing pytest $(PYTEST_VERSION) in $(PYTEST_HOME)"
	@for conda in micromamba conda; do \
		command -v $$conda >/dev/null || continue; \
		rm -rf $(PYTEST_HOME); \
		$$conda create -y -q -p "$(CURDIR)/$(PYTEST_HOME)" --override-channels -c conda-forge \
			python=3.12 pytest=$(PYTEST_VERSION) setuptools >/dev/null && exit; \
	done; \
	command -v pytest >/dev/null || { echo "The tests need pytest and setuptools: install them, or micromamba." >&2; exit 1; }

clean: ## Remove the binary and the installed tools
	rm -rf bin $(TOOLS)
