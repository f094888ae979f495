import geopandas as gpd
import pytest

from plotscore.core.errors import PlotScoreError
from plotscore.core.imagery.source import Imagery
from plotscore.core.jobs.canopy_height import canopy_height
from plotscore.core.jobs.detect_lodging import detect_lodging
from plotscore.core.jobs.plot_indices import plot_indices


@pytest.mark.parametrize("job", [plot_indices, canopy_height, detect_lodging])
def test_a_result_with_a_row_per_date_is_not_measured_again(job, tiny):
    plots = gpd.read_file(tiny.plots)
    with pytest.raises(PlotScoreError, match="has each plot once"):
        job(plots.loc[plots.index.repeat(4)].reset_index(drop=True).assign(date="2026-06-01"), Imagery(tiny.flights))
