PYTHON ?= python3
RUN := .make/run
ENV := .conda/.complete

.PHONY: demo test lint zip bench env workflows

demo: $(ENV) zip  ## the main job in real QGIS, on a simulated trial
	rm -rf build/demo
	$(RUN) python .make/desktop.py dist/plotscore.zip .make/demo.py build/demo

test: $(ENV)
	$(RUN) python -m pytest

lint: $(ENV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

zip:
	$(PYTHON) .make/package.py dist/plotscore.zip

bench: $(ENV) zip
	$(RUN) python benchmarks/run.py build/bench
	PYTHONPATH=.conda/dev:tests $(RUN) python benchmarks/plot_finding.py
	$(RUN) python .make/desktop.py dist/plotscore.zip benchmarks/review.py build/bench/paper
	cat build/bench/paper/review.json

workflows: $(ENV) zip  ## rewrites the ready-made models
	$(RUN) python .make/desktop.py dist/plotscore.zip .make/workflows.py processing_provider/models

env: $(ENV)

$(ENV): environment.yml
	$(PYTHON) .make/environment.py
	touch $@
