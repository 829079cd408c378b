PREFIX ?= $(HOME)/.local
# Left empty, the program takes its version from the source. See docs/install.md.
VERSION =
PACKAGES ?= ./...
BENCH ?= .
BENCHFLAGS ?= -write
SEED ?= $(shell od -An -N4 -tu4 /dev/urandom | tr -d " ")
ROUNDS ?= 200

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

# Two more pyrights: an earlier one behind conda's Python launcher, and one from before pull diagnostics.
EARLIER_PYRIGHT_VERSION := 1.1.408
EARLIER_PYRIGHT_HOME := $(TOOLS)/pyright-$(EARLIER_PYRIGHT_VERSION)
EARLIER_PYRIGHT := $(EARLIER_PYRIGHT_HOME)/bin/pyright
OLD_PYRIGHT_VERSION := 1.1.380
OLD_PYRIGHT_HOME := $(TOOLS)/pyright-$(OLD_PYRIGHT_VERSION)
OLD_PYRIGHT := $(OLD_PYRIGHT_HOME)/node_modules/.bin/pyright

# What the tests' projects have in their own environments. A change to the list takes a new number.
CHECKERS := python=3.12 mypy=1.20.0 pydantic=2.14.1 django=6.0.3 pytest=9.1.1 ty=0.0.28 pyrefly=0.59.1 black=26.5.1 ruff=0.15.9
CHECKERS_HOME := $(TOOLS)/checkers-1
MYPY := $(CHECKERS_HOME)/bin/mypy

# What a project's own environment has for its tests, on a Python with sys.monitoring and on the oldest that the recorder supports.
RUNNERS := $(TOOLS)/runners-1/bin/pytest
OLD_RUNNERS := $(TOOLS)/old-runners-1/bin/pytest

# What installs the packages and reads the hooks and the action in the tests. A change to the list takes a new number.
INSTALLERS := python=3.12 pip=26.2.1 wheel=0.48.0 pipx=1.10.1 pre-commit=4.7.0 actionlint=1.7.12 shellcheck=0.11.0
INSTALLERS_HOME := $(TOOLS)/installers-1
SHELLCHECK := $(INSTALLERS_HOME)/bin/shellcheck

# The Python that is embedded in the program, and that of the tests.
PYTHON_SOURCE := internal/python/mypy/driver internal/python/testrun/recorder $(addprefix internal/verify/replica/,sitecustomize.py shadowlens_paths.pyi)
PYTHON_TESTS := internal/base/proc/testdata

# The first takes no setting on its command line, and the second gives a syntax error no code.
OLD_RUFFS := $(TOOLS)/ruff-0.1.7/bin/ruff $(TOOLS)/ruff-0.5.2/bin/ruff

CODE_SERVER_VERSION := 4.114
CODE_SERVER_HOME := $(TOOLS)/code-server-$(CODE_SERVER_VERSION)
CODE_SERVER := $(CODE_SERVER_HOME)/bin/code-server

VSCODE := editors/vscode
NODE_MODULES := $(VSCODE)/node_modules/.package-lock.json
OPENCODE_PLUGIN := internal/frontend/cli/agentconfig/files/opencode.js

GOOS ?= $(shell go env GOOS)
GOARCH ?= $(shell go env GOARCH)
VSIX_TARGET = $(GOOS)-$(GOARCH:amd64=x64)
VSIX = $(CURDIR)/dist/shadowlens-$(VSIX_TARGET).vsix

PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
RELEASE := dist/release
PACKAGE = shadowlens-$(VERSION)-$(GOOS)-$(GOARCH)

# Extension stores take only X.Y.Z.
VSIX_VERSION = $(if $(VERSION),$(firstword $(subst +, ,$(subst -, ,$(VERSION:v%=%)))) --no-update-package-json)

# The go command fails on a repository that git refuses to read, such as another user's.
BUILDVCS = $(shell test -e .git && git rev-parse HEAD >/dev/null 2>&1 && echo true || echo false)

GO_BUILD = CGO_ENABLED=0 go build -trimpath -buildvcs=$(BUILDVCS) -ldflags "-X main.version=$(VERSION)"
TEST_PATH = PATH="$(TOOLS_BIN):$(CURDIR)/$(NVIM_HOME)/bin:$(CURDIR)/$(PYTEST_HOME)/bin:$$PATH"
IN_NVIM = $(TEST_PATH) $(MAKE) -C editors/nvim TOOLS="$(CURDIR)/$(TOOLS)" SHADOWLENS="$(CURDIR)/bin/shadowlens"
IN_VSCODE = $(TEST_PATH) CODE_SERVER="$(CURDIR)/$(CODE_SERVER)" VSIX="$(VSIX)" SHADOWLENS="$(CURDIR)/bin/shadowlens" npm --prefix $(VSCODE) run

# Whoever names PACKAGES means Go alone.
EVERYTHING := $(filter file,$(origin PACKAGES))

# The race detector would add minutes to these. They are scenarios whose code other packages' tests race, or have no goroutines.
# It runs for them when PACKAGES names them.
UNRACED_PACKAGES := shadowlens/packaging $(addprefix shadowlens/internal/,compat e2e frontend/cli frontend/mcp/reply finding patch verify/testoutput)

# With the settings of GO_BUILD, a go command reuses the packages that another has compiled.
LIKE_BUILD = CGO_ENABLED=0 GOFLAGS="$(GOFLAGS) -trimpath"

# The linter runs go vet's checks. The tests run outside tools, whose changes Go's test cache cannot see.
GO_TEST = go test -vet=off -count=1 -timeout 20m

.PHONY: help build install tools optional-tools demo vsix dist package test test-short test-go test-differential test-editors test-nvim test-vscode screenshots chromium bench lint lint-editors lint-python lint-shell clean

# The tests would starve each other, and the packages are staged in one place.
.NOTPARALLEL:

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-17s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/shadowlens
	$(GO_BUILD) -o bin/shadowlens ./cmd/shadowlens

vsix: $(NODE_MODULES) ## Build the VS Code extension in dist; GOOS and GOARCH choose another platform
	$(if $(filter linux-x64 linux-arm64 darwin-x64 darwin-arm64,$(VSIX_TARGET)),,$(error GOOS must be linux or darwin, and GOARCH amd64 or arm64))
	GOOS=$(GOOS) GOARCH=$(GOARCH) $(GO_BUILD) -o $(VSCODE)/bin/shadowlens ./cmd/shadowlens
	GOOS=$(GOOS) GOARCH=$(GOARCH) sh scripts/notices.sh >$(VSCODE)/bin/NOTICES.txt
	mkdir -p "$$(dirname "$(VSIX)")"
	npm --prefix $(VSCODE) run build
	npm --prefix $(VSCODE) run package -- $(VSIX_VERSION) --target $(VSIX_TARGET) --out "$(VSIX)"

dist: build ## Build every platform's archive, wheel, npm package and extension, and their checksums, in dist/release
	rm -rf $(RELEASE)
	version=$$(bin/shadowlens --version) && for platform in $(PLATFORMS); do \
		$(MAKE) package VERSION="$${version#* }" GOOS=$${platform%/*} GOARCH=$${platform#*/} || exit; \
	done
	cd $(RELEASE) && $$(command -v sha256sum || echo shasum -a 256) shadowlens-* >SHA256SUMS

# One platform's part of dist. Each package gets the very program that is in the extension.
package: VSIX = $(CURDIR)/$(RELEASE)/$(PACKAGE).vsix
package: vsix
	install -d $(RELEASE)/$(PACKAGE)
	install -m 755 $(VSCODE)/bin/shadowlens $(RELEASE)/$(PACKAGE)
	install -m 644 LICENSE README.md $(VSCODE)/bin/NOTICES.txt $(RELEASE)/$(PACKAGE)
	GOOS= GOARCH= go run ./packaging -version "$(VERSION)" -platform $(GOOS)/$(GOARCH) -from $(RELEASE)/$(PACKAGE) -to $(RELEASE)
	cd $(RELEASE) && COPYFILE_DISABLE=1 tar --owner=0 --group=0 --numeric-owner -czf $(PACKAGE).tar.gz $(PACKAGE) && rm -r $(PACKAGE)

# A shell need not expand the tilde of PREFIX=~/dir, and quotes would keep it.
install: BINDIR = $(DESTDIR)$(PREFIX:~/%=$(HOME)/%)/bin
install: build ## Copy it to PREFIX/bin (default ~/.local/bin)
	install -d "$(BINDIR)"
	install -m 755 bin/shadowlens "$(BINDIR)/shadowlens"

tools: build ## Install the pinned pyright, ruff and uv in .tools
	SHADOWLENS_DATA_DIR="$(CURDIR)/$(TOOLS)" bin/shadowlens tools install

optional-tools: build
	SHADOWLENS_DATA_DIR="$(CURDIR)/$(TOOLS)" bin/shadowlens tools install basedpyright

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

test: lint test-go $(if $(EVERYTHING),test-editors) ## Lint, then run all the tests against the real tools and editors

test-short: ## Run the tests that need no outside tool
	go test -short $(PACKAGES)

test-go: export EARLIER_PYRIGHT_BIN = $(abspath $(dir $(EARLIER_PYRIGHT)))
test-go: export OLD_PYRIGHT_BIN = $(abspath $(dir $(OLD_PYRIGHT)))
test-go: export CHECKERS_BIN = $(abspath $(dir $(MYPY)))
test-go: export OLD_RUFF_PATHS = $(abspath $(OLD_RUFFS))
test-go: export RUNNERS_BIN = $(abspath $(dir $(RUNNERS)))
test-go: export OLD_RUNNERS_BIN = $(abspath $(dir $(OLD_RUNNERS)))
test-go: export INSTALLERS_BIN = $(abspath $(dir $(SHELLCHECK)))
test-go: tools optional-tools $(SHELLCHECK) $(RUNNERS) $(OLD_RUNNERS) $(OLD_RUFFS) $(EARLIER_PYRIGHT) $(OLD_PYRIGHT) $(MYPY) $(NVIM) $(PYTEST)
	$(TEST_PATH) GORACE=atexit_sleep_ms=0 $(GO_TEST) -race $(if $(EVERYTHING),$(filter-out $(UNRACED_PACKAGES),$(shell go list ./...)),$(PACKAGES))
	$(if $(EVERYTHING),$(TEST_PATH) $(LIKE_BUILD) $(GO_TEST) $(UNRACED_PACKAGES))

test-differential: tools ## Compare the scopes with strict mode on generated programs; SEED repeats a run, and ROUNDS sets its length
	$(TEST_PATH) go test -count=1 -timeout 0 ./internal/e2e -run StandardAgrees -seed $(SEED) -rounds $(ROUNDS)

test-editors: test-nvim test-vscode ## Test the clients in real Neovim and VS Code; test-nvim and test-vscode do one

test-nvim: tools $(NVIM) $(PYTEST)
	$(IN_NVIM) test

test-vscode: tools vsix chromium $(CODE_SERVER) $(PYTEST)
	$(IN_VSCODE) test

screenshots: tools vsix chromium $(CODE_SERVER) $(NVIM) $(PYTEST) ## Make docs/images from the real editors
	$(IN_VSCODE) screenshot
	$(IN_NVIM) screenshot

bench: export CHECKERS_BIN = $(abspath $(dir $(MYPY)))
bench: tools $(MYPY) ## Run the benchmarks, which need micromamba, and write their tables; BENCH=Replay/click picks some
	PATH="$(TOOLS_BIN):$$PATH" go test -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 0 ./internal/bench $(BENCHFLAGS)

lint: $(LINTER) $(if $(EVERYTHING),lint-editors lint-python lint-shell) ## Lint Go, Python, TypeScript, Lua and shell; PACKAGES=./internal/patch narrows it, and the tests
	$(LIKE_BUILD) $(LINTER) run $(PACKAGES)
	$(LIKE_BUILD) GOOS=darwin go vet $(PACKAGES)

lint-shell: $(SHELLCHECK)
	$(SHELLCHECK) .ci/run scripts/*.sh packaging/*.sh

lint-python: $(MYPY)
	$(MYPY) --strict --cache-dir /dev/null $(PYTHON_SOURCE)
	$(CHECKERS_HOME)/bin/ruff check --no-cache --config scripts/ruff.toml $(PYTHON_SOURCE) $(PYTHON_TESTS)
	$(CHECKERS_HOME)/bin/ruff format --no-cache --config scripts/ruff.toml --check $(PYTHON_SOURCE) $(PYTHON_TESTS)

lint-editors: $(NODE_MODULES)
	npm --prefix $(VSCODE) run lint
	$(VSCODE)/node_modules/.bin/tsc --project $(dir $(OPENCODE_PLUGIN))
	$(VSCODE)/node_modules/.bin/eslint --config $(VSCODE)/eslint.config.mjs $(OPENCODE_PLUGIN)
	$(IN_NVIM) lint

$(NODE_MODULES): $(VSCODE)/package-lock.json
	cd $(VSCODE) && npm ci --ignore-scripts --no-audit --no-fund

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

# Left to itself, the solver picks a Node.js too old to run it. Without conda, npm supplies the same version.
$(EARLIER_PYRIGHT):
	@echo "Installing pyright $(EARLIER_PYRIGHT_VERSION) in $(EARLIER_PYRIGHT_HOME)"
	@for conda in micromamba conda; do \
		command -v $$conda >/dev/null || continue; \
		rm -rf $(EARLIER_PYRIGHT_HOME); \
		$$conda create -y -q -p "$(CURDIR)/$(EARLIER_PYRIGHT_HOME)" --override-channels -c conda-forge \
			pyright=$(EARLIER_PYRIGHT_VERSION) nodejs=22 >/dev/null && exit; \
	done; \
	npm install --global --prefix $(EARLIER_PYRIGHT_HOME) --ignore-scripts --no-audit --no-fund pyright@$(EARLIER_PYRIGHT_VERSION)

$(OLD_PYRIGHT):
	npm install --prefix $(OLD_PYRIGHT_HOME) --ignore-scripts --no-audit --no-fund pyright@$(OLD_PYRIGHT_VERSION)

$(MYPY): NEEDED = $(CHECKERS)
$(RUNNERS): NEEDED = python=3.12 pytest=9.1.1 pytest-cov=7.1.0 pytest-xdist=3.8.0 django=6.0.3 jinja2=3.1.6
$(OLD_RUNNERS): NEEDED = python=3.9 pytest=8.4.1 pytest-cov=6.2.1 hypothesis=6.138.2
$(SHELLCHECK): NEEDED = $(INSTALLERS)
$(MYPY) $(RUNNERS) $(OLD_RUNNERS) $(SHELLCHECK):
	@echo "Installing $(NEEDED) in $(@D:/bin=)"
	@for conda in micromamba conda; do \
		command -v $$conda >/dev/null || continue; \
		rm -rf $(@D:/bin=); \
		$$conda create -y -q -p "$(CURDIR)/$(@D:/bin=)" --override-channels -c conda-forge $(NEEDED) >/dev/null && exit; \
	done; \
	echo "The tests need $(NEEDED) from conda-forge, which takes micromamba or conda." >&2; exit 1

$(OLD_RUFFS): $(TOOLS)/ruff-%/bin/ruff:
	@echo "Installing ruff $* in $(TOOLS)/ruff-$*"
	@for conda in micromamba conda; do \
		command -v $$conda >/dev/null || continue; \
		$$conda create -y -q -p "$(CURDIR)/$(TOOLS)/ruff-$*" --override-channels -c conda-forge --no-deps ruff=$* >/dev/null && exit; \
	done; \
	echo "The tests need old releases of ruff from conda-forge, which takes micromamba or conda." >&2; exit 1

$(CODE_SERVER):
	@echo "Installing code-server $(CODE_SERVER_VERSION) in $(CODE_SERVER_HOME)"
	@for conda in micromamba conda; do \
		command -v $$conda >/dev/null || continue; \
		rm -rf $(CODE_SERVER_HOME); \
		$$conda create -y -q -p "$(CURDIR)/$(CODE_SERVER_HOME)" --override-channels -c conda-forge \
			code-server=$(CODE_SERVER_VERSION) >/dev/null && exit; \
	done; \
	echo "The VS Code tests need code-server from conda-forge, which takes micromamba or conda." >&2; exit 1

chromium:
	@[ -n "$$CHROMIUM" ] || command -v chromium >/dev/null || command -v chromium-browser >/dev/null || { \
		[ "$$(id -u)" -eq 0 ] && sudo= || sudo=sudo; \
		command -v apt-get >/dev/null && command -v $${sudo:-apt-get} >/dev/null && echo "Installing Chromium with apt-get" && \
		$$sudo apt-get update -qq && \
		$$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium >/dev/null; \
	} || { echo "The VS Code tests need Chromium: install it, or set CHROMIUM to the path of Chromium or Chrome." >&2; exit 1; }

clean: ## Remove what was built, and the installed tools
	rm -rf bin dist $(TOOLS) $(addprefix $(VSCODE)/,bin dist node_modules out LICENSE)
