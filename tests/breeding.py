"""Simulated tables of plots whose lines have known values."""

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter


def breeding_trial(rows=12, cols=10, replicates=3, checks=0, seed=0):
    """Line values and errors have a spread of 1, and the field of about 2. Four checks share `checks` plots."""
    random, count = np.random.default_rng(seed), rows * cols
    lines = random.permutation(np.r_[np.arange(checks) % 4, 4 * bool(checks) + np.arange(count - checks) // replicates])
    row, col = np.divmod(np.arange(count), cols)
    soil = gaussian_filter(random.normal(size=(rows, cols)), 3).ravel()
    field = 2 * soil / soil.std() + random.normal(0, 0.5, rows)[row] + random.normal(0, 0.5, cols)[col]
    truth, field = 50 + random.normal(size=lines.max() + 1)[lines], field - field.mean()
    columns = {"row": row + 1, "col": col + 1, "genotype": [f"L{line}" for line in lines], "truth": truth}
    return pd.DataFrame({**columns, "field": field, "yield": truth + field + random.normal(size=count)})
