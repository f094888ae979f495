# What `make env` builds in .conda/: a real QGIS, the worker's libraries, and the tools for tests.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - qgis=3.44
  - libopenblas  # QGIS does not start without it
  - sqlite=3.53  # or an ancient one is chosen, which overwrites libsqlite
  - pytorch-cpu=2.10
  - rasterio=1.5
  - geopandas=1.2
  - shapely=2.2
  - scipy=1.18
  - safetensors=0.8
  - huggingface_hub=1.32
  - charset-normalizer=3.5
  - scikit-learn=1.9
  - pytest=9.1
  - hypothesis=6.170
  - ruff=0.16
  - mypy=1.20
  - pip
  - pip:
      - opencv-python-headless==5.1.0.95  # conda-forge's build brings a second Qt
      - tifffile==2026.12.12
      - python-calamine==0.12.0
      - XlsxWriter==3.3.8
      - bandit==1.9.4
      - exactextract==0.3.0
      - spyndex==0.12.0
