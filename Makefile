PYTHON ?= python3
RUN := .make/run
ENV := .conda/.complete
PLOTSCORE_TEST_QGIS ?= $(CURDIR)/build/bare-qgis

.PHONY: demo test lint zip bench env workflows reference wheel test-wheel first-use tutorial

demo: $(ENV) zip  ## the main job in real QGIS, on a simulated trial
	rm -rf build/demo
	$(RUN) python .make/desktop.py dist/plotscore.zip .make/demo.py build/demo

test: $(ENV)
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(RUN) python -m pytest --numprocesses 2 --dist load --maxschedchunk 1

lint: $(ENV) zip
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	rm -rf build/zip && $(PYTHON) -m zipfile -e dist/plotscore.zip build/zip
	$(RUN) bandit --quiet --recursive build/zip

# In a QGIS without the worker's packages: the set-up button, the demo and a TriNet. It downloads them for real.
# The variables are those of QGIS's Windows installer; `make first-use AS_WINDOWS=` leaves them out.
AS_WINDOWS = PYTHONHOME=$| PYTHONEXECUTABLE=$|/bin/python3 PROJ_DATA=$|/share/proj
first-use: $(ENV) zip | $(PLOTSCORE_TEST_QGIS)
	PLOTSCORE_ENV=$| $(RUN) env -u PLOTSCORE_PYTHON $(AS_WINDOWS) \
		python .make/desktop.py dist/plotscore.zip tests/in_qgis/first_use.py build/first-use

$(PLOTSCORE_TEST_QGIS):
	micromamba create -qy -p $@ --override-channels -c conda-forge qgis=3.40 python=3.11 libopenblas pytest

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
