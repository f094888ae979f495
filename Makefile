PYTHON ?= python3
RUN := .make/run
ENV := .conda/.complete

.PHONY: demo test lint zip bench env workflows reference wheel test-wheel tutorial

demo: $(ENV) zip  ## the main job in real QGIS, on a simulated trial
	rm -rf build/demo
	$(RUN) python .make/desktop.py dist/plotscore.zip .make/demo.py build/demo

test: $(ENV)
	$(RUN) python -m pytest

lint: $(ENV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

wheel: $(ENV)
	$(RUN) python -m pip wheel --quiet --no-deps --wheel-dir dist .

test-wheel: wheel  ## the wheel and the git address, each in a new virtual environment
	.make/try-install dist/plotscore-*.whl
	.make/try-install "git+file://$(CURDIR)"

zip:
	$(PYTHON) .make/package.py dist/plotscore.zip

# Speed beside peers. The other scripts in benchmarks/ measure accuracy: `make bench-NAME` runs one.
bench: $(ENV) zip
	PYTHONPATH=.conda/dev $(RUN) python benchmarks/run.py build/bench
	$(RUN) python .make/desktop.py dist/plotscore.zip benchmarks/review.py build/bench/paper
	cat build/bench/paper/review.json

bench-%: $(ENV)
	PYTHONPATH=.conda/dev:tests $(RUN) python benchmarks/$*.py $(ARGS)

reference: $(ENV) zip  ## rewrites docs/reference.md
	$(RUN) python .make/desktop.py dist/plotscore.zip .make/reference.py docs

tutorial: $(ENV) zip  ## retakes the tutorial's pictures
	$(RUN) python .make/desktop.py dist/plotscore.zip .make/tutorial.py docs/pictures

workflows: $(ENV) zip  ## rewrites the ready-made models
	$(RUN) python .make/desktop.py dist/plotscore.zip .make/workflows.py processing_provider/models

env: $(ENV)

$(ENV): environment.yml
	$(PYTHON) .make/environment.py
	touch $@
