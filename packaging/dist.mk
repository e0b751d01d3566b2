# What users install. docs/install.md says what each file is.
WORK := $(CURDIR)/build/release
TOOLCHAIN := $(WORK)/toolchain
TREE := $(WORK)/omegaclaw
VERSION := $(shell sed -n 's/^__version__ = "\(.*\)"/\1/p' appliance/__init__.py)
DEB := dist/omegaclaw_$(VERSION)_amd64.deb
WHEEL := dist/omegaclaw-$(VERSION)-py3-none-any.whl
KIT := dist/omegaclaw-$(VERSION)-offline
SOURCES := $(shell find appliance profile -type f -not -path '*/__pycache__/*')
STEPS := packaging/release
COMPILERS := PATH=$(TOOLCHAIN)/bin:$$PATH CC=x86_64-conda-linux-gnu-gcc CXX=x86_64-conda-linux-gnu-g++
STEP := umask 022 && $(COMPILERS) PYTHONPATH=$(STEPS) $(CURDIR)/$(BIN)/python -m

.PHONY: dist offline-kit

dist: dist/SHA256SUMS

offline-kit: $(KIT)/SHA256SUMS

$(TOOLCHAIN)/.done: $(addprefix packaging/pins/,toolchain.txt prolog.txt nuitka.txt) | $(BIN)/uv
	$(BIN)/python packaging/fetch_conda.py $(TOOLCHAIN) toolchain prolog
	$(UV) pip install --quiet --python $(TOOLCHAIN)/bin/python --require-hashes -r packaging/pins/nuitka.txt
	@touch $@

# What the program needs at run time, at the lock's versions and hashes. As in `make setup`, no cached wheels.
$(WORK)/libraries/.done: requirements/lock.txt $(TOOLCHAIN)/.done
	$(COMPILERS) SWIPL=$(TOOLCHAIN)/bin/swipl HNSWLIB_NO_NATIVE=1 CFLAGS="-O2 -std=gnu17" $(UV) pip install --quiet \
		--python $(TOOLCHAIN)/bin/python --python-platform x86_64-manylinux_2_28 --target $(@D) --no-cache --exact \
		-r pyproject.toml --extra janus --constraints requirements/lock.txt
	@touch $@

$(WORK)/vendor/.done: $(WORK)/libraries/.done $(STEPS)/vendor.py | setup
	$(STEP) vendor
	@touch $@

$(WORK)/nuitka/.done: packaging/start.py $(STEPS)/interpreter.py $(TOOLCHAIN)/.done | setup
	$(STEP) interpreter
	@touch $@

$(TREE)/manifest.json: $(WORK)/vendor/.done $(WORK)/nuitka/.done $(SOURCES) $(addprefix $(STEPS)/,tree.py elf.py notices.py)
	$(STEP) tree

dist/omegaclaw: $(TREE)/manifest.json $(WORK)/glibc/.done $(STEPS)/onefile.py $(wildcard packaging/*.c)
	$(STEP) onefile $@

$(DEB): $(TREE)/manifest.json $(wildcard packaging/debian/* systemd/* docs/*) $(addprefix $(STEPS)/,deb.py manuals.py completions.py)
	$(STEP) deb $@

$(WHEEL): $(SOURCES) pyproject.toml | setup
	$(UV) build --quiet --wheel --python $(BIN)/python --no-build-isolation --no-create-gitignore --out-dir dist

dist/SHA256SUMS: dist/omegaclaw $(DEB) $(WHEEL)
	cp $(WORK)/packed/sbom.cdx.json $(WORK)/packed/THIRD-PARTY-LICENSES.txt dist/
	cd dist && sha256sum $(notdir $^) sbom.cdx.json THIRD-PARTY-LICENSES.txt > SHA256SUMS

$(WORK)/glibc/.done $(WORK)/llama/.done $(WORK)/ocr/.done: $(WORK)/%/.done: packaging/pins/%.txt | $(BIN)/uv
	$(BIN)/python packaging/fetch_conda.py $(@D) $*
	@touch $@

$(KIT)/SHA256SUMS: $(DEB) $(WORK)/llama/.done $(WORK)/ocr/.done $(STEPS)/kit.py docs/air-gapped.md
	rm -rf $(KIT) && mkdir $(KIT)
	$(STEP) kit $(KIT)
	cp $(DEB) docs/air-gapped.md $(KIT)/
	cd $(KIT) && sha256sum *.deb *.md > SHA256SUMS
