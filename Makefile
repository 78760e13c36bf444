# SETUP=no installs nothing, and uses the tools on PATH.
SETUP ?= yes
PYTHON ?= python3
# auto, cpu or cuda: the build of torch that a new .venv gets.
TORCH ?= auto
JOBS ?= 2
STAGES ?= score plot tables report

ifeq ($(SETUP),no)
READY :=
else
READY := .venv/.ready
BIN := $(CURDIR)/.venv/bin/
export PATH := $(BIN):$(PATH)
export NUMBENCH_PYTHON := $(BIN)python
endif

# The profiles that have been run, without those named in SKIP.
SCORED := $(filter-out $(SKIP:%=profiles/%/),$(dir $(wildcard predictions profiles/*/predictions)))

.PHONY: setup demo test test-fast test-models test-slurm lint tables refresh status same-results gpu-check

setup: $(READY)

.venv/.ready: pyproject.toml constraints.txt
	$(PYTHON) tools/install.py --torch $(TORCH)
	touch $@

# In a workspace of its own, which git ignores: profiles/demo holds the committed results.
# init writes params.yaml last, so a folder without it is from one that was interrupted.
demo: $(READY)
	if [ -f demo/params.yaml ]; then $(BIN)numbench upgrade demo; \
		else rm -rf demo/.numbench demo/dvc.yaml; $(BIN)numbench init demo --profile demo; fi
	$(BIN)numbench run demo --jobs $(JOBS)
	@cd demo/tables && for table in prediction_table3.md masking_*.md claims.md; do \
		echo; cat $$table; done
	@echo
	@echo "All of this is generated data. Plots: demo/plots/png"
	@echo "One page with everything: demo/report.html"

# In the order of the files: by default the slowest, which has few tests, would start last.
test: $(READY)
	$(BIN)pytest --numprocesses $(JOBS) --dist loadfile --no-loadscope-reorder

test-fast: $(READY)
	$(BIN)pytest --numprocesses $(JOBS) -m 'not slow and not slurm and not real_models'

test-models: $(READY)
	$(BIN)pytest -m real_models tests/backends/test_real_models.py

test-slurm: $(READY)
	sh tests/slurm.sh $(BIN)pytest -m slurm tests/pipeline/test_slurm.py

# Needs no corpus, no network and no DVC.
gpu-check: $(READY)
	PYTHONPATH=src $(BIN)python3 benchmarks/gpu_check.py

lint: $(READY)
	$(BIN)ruff check
	$(BIN)ruff format --check
	$(BIN)lint-imports --no-logo
	$(BIN)mypy

# A profile with committed replies has them graded again first.
# One thread each: the profiles run side by side, and NumPy's further threads only spin.
tables: $(READY)
	echo $(SCORED) | OMP_NUM_THREADS=1 xargs -n 1 -P $(JOBS) sh -ec 'cd "$$0"; \
		if [ -d predictions/replies ]; then \
			$(BIN)dvc --wait-for-lock repro --single-item --force code; \
			sh "$(CURDIR)/stages/run.sh" grade committed; \
		fi; \
		$(BIN)dvc --wait-for-lock repro --single-item --force code $(STAGES)'
	PYTHONPATH=src $(BIN)python3 docs/fill_readme.py

# After a change to the code that reruns no model. The samples need the examples, so those are made.
refresh: $(READY)
	$(BIN)dvc repro mask mask_arms mask_transfer encodings
	$(BIN)dvc repro --single-item score plot tables samples report

status: $(READY)
	@$(BIN)python3 tools/status.py $(patsubst %/,%,$(SCORED))

same-results: $(READY)
	@test -n '$(AGAINST)' || { echo 'Name a commit: make same-results AGAINST=main' >&2; exit 2; }
	$(BIN)python3 tools/same_results.py '$(AGAINST)'
