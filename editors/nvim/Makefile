# `test` and `screenshot` need git, pyright, ruff and pytest on PATH. The root Makefile sees to that.
TOOLS ?= $(abspath ../../.tools)
SHADOWLENS ?= $(abspath ../../bin/shadowlens)

NEWEST := 0.12.2
VERSIONS := 0.11.7 $(NEWEST)
NVIM_HOME := $(TOOLS)/nvim-$(NEWEST)

STYLUA := 2.5.2
SELENE := 0.29.0
LUALS := 3.17.1
LINTERS := $(TOOLS)/lua-lint-$(STYLUA)-$(SELENE)-$(LUALS)

# $(call install,DIRECTORY,PACKAGES)
define install
@echo "Installing $(2) in $(1)"
@conda=$$(command -v micromamba || command -v conda) || { echo "Installing $(2) needs micromamba or conda." >&2; exit 1; }; \
	rm -rf "$(1)"; $$conda create -y -q -p "$(1)" --override-channels -c conda-forge $(2) >/dev/null
endef

# $(call nvim,VERSION)
nvim = SHADOWLENS="$(SHADOWLENS)" TOOLS="$(TOOLS)" "$(TOOLS)/nvim-$(1)/bin/nvim" --clean -n --headless --cmd 'set rtp^=$(CURDIR)'

FILES = $(wildcard tests/*_test.lua)
TESTS := $(VERSIONS:%=test-%)
.PHONY: lint test $(TESTS) screenshot

lint: $(LINTERS)/bin/stylua $(NVIM_HOME)/bin/nvim
	"$(LINTERS)/bin/stylua" --check .
	"$(LINTERS)/bin/selene" --quiet .
	VIMRUNTIME="$(NVIM_HOME)/share/nvim/runtime" "$(LINTERS)/bin/lua-language-server" --check . \
		--logpath "$(LINTERS)/log" --metapath "$(LINTERS)/meta"

test: $(TESTS)

# Each file gets its own Neovim and daemon, since runs and folders outlast a test.
# FILES picks files, and ONLY=word the tests with that word in their name. They read the screen, which cannot be resized under `nvim -l`.
$(TESTS): test-%: $(TOOLS)/nvim-%/bin/nvim
	@status=0; for file in $(FILES); do \
		FILE=$$file ONLY="$(ONLY)" $(call nvim,$*) -c 'luafile tests/run.lua' -c cquit || status=1; \
	done; exit $$status

screenshot: $(NVIM_HOME)/bin/nvim
	$(call nvim,$(NEWEST)) -l scripts/screenshot.lua ../../docs/images/neovim.svg

$(TOOLS)/nvim-%/bin/nvim:
	$(call install,$(TOOLS)/nvim-$*,nvim=$*)

$(LINTERS)/bin/stylua:
	$(call install,$(LINTERS),stylua=$(STYLUA) selene=$(SELENE) lua-language-server=$(LUALS))
