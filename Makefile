# Needs only Python 3.15 and make. `make PYTHON=python3.15` chooses the interpreter.
PYTHON ?= python3
NEEDED := $(shell cat .python-version)
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo papers public test lint bench detection-bench slurm-test install pins clean-audio

demo: $(INSTALLED)
	$(BIN)/earmark run

# AUDIO=DIR says where the public recordings are, or should go.
papers: $(INSTALLED)
	$(BIN)/earmark run --configfile configs/public.yaml configs/papers.yaml $(if $(AUDIO),--config "data_dir=$(AUDIO)")

public: $(INSTALLED)
	$(BIN)/earmark run --configfile configs/public.yaml $(if $(AUDIO),--config "data_dir=$(AUDIO)")

test: $(INSTALLED)
	$(BIN)/pytest -n auto --dist loadfile

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/snakemake --lint

# OLD=DIR and DAS=DIR name virtual environments that hold an older earmark and DAS 1, to compare with.
bench: $(INSTALLED)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --constraint envs/requirements.txt --group bench
	$(BIN)/python benchmarks/run.py $(if $(AUDIO),"$(AUDIO)")
	$(if $(AUDIO),$(BIN)/python benchmarks/detectors.py "$(AUDIO)" $(if $(DAS),"$(DAS)"))
	$(BIN)/python benchmarks/scaling.py $(if $(AUDIO),"$(AUDIO)") $(if $(OLD),--old "$(OLD)")

# MORE=DIR holds the further corpora of docs/data.md.
detection-bench: $(INSTALLED)
	$(BIN)/python benchmarks/detection.py "$(AUDIO)" "$(MORE)" results/detection-bench

# Starts a Slurm of its own on this machine, so it needs root and Slurm's packages: see docs/clusters.md.
slurm-test: $(INSTALLED)
	tests/cluster/compare_with_local.sh

install: $(INSTALLED)

clean-audio: $(INSTALLED)
	$(BIN)/earmark run clean_audio

pins: $(INSTALLED)
	$(BIN)/uv pip compile --quiet --upgrade --universal --python-version $(NEEDED) --no-header --no-annotate \
		--extra slurm --group dev --output-file envs/requirements.txt pyproject.toml
	$(BIN)/uv pip compile --quiet --universal --python-version $(NEEDED) --no-header --no-annotate \
		--constraint envs/requirements.txt --group detect >envs/detect.txt
	sed '/- pip:/q' envs/earmark.yaml >envs/earmark.yaml.new
	$(BIN)/uv pip compile --quiet --universal --python-version $(NEEDED) --no-header --no-annotate \
		--no-deps --no-emit-package snakemake --constraint envs/requirements.txt pyproject.toml \
		| sed 's/^/      - /' >>envs/earmark.yaml.new
	mv envs/earmark.yaml.new envs/earmark.yaml

# Bytecode is compiled now because every workflow job is a new Python process.
$(INSTALLED): envs/requirements.txt pyproject.toml .python-version
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < tuple(map(int, "$(NEEDED)".split("."))))' || { \
		echo "earmark needs Python $(NEEDED), and $(PYTHON) is older or missing. Install it, then run: make PYTHON=python$(NEEDED)" >&2; \
		exit 1; }
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint envs/requirements.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --requirement envs/requirements.txt
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --no-build-isolation --editable .
	$(BIN)/python -m compileall -q src
	touch $@
