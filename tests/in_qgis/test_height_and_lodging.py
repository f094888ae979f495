from pathlib import Path

from qgis.core import QgsPalettedRasterRenderer, QgsVectorLayer

from driving import TEMPORARY, column, failure, fills, loaded, run


def styled(done, name):
    layer = done.layer(name)
    done.context.layerToLoadOnCompletionDetails(done.results[name]).postProcessor().postProcessLayer(
        layer, done.context, done.feedback
    )
    return layer


def rasters(files, kind):
    return [str(path) for path in sorted(Path(files["flights"]).parent.glob(f"flights/*{kind}.tif"))]


def test_heights_come_as_a_coloured_layer_and_a_raster(plots, files):
    done = run("canopyheight", PLOTS=plots, FLIGHTS=files["flights"], OUTPUT=loaded(), MAP=loaded())
    heights, raster = styled(done, "OUTPUT"), styled(done, "MAP")
    assert heights.featureCount() == 4 * plots.featureCount() and "Remaining error" in done.log
    assert 0.6 < sorted(column(heights, "height")[2::4])[24] < 1 and len(set(fills(heights))) > 3
    assert raster.bandCount() == 4 and 0.6 < raster.renderer().classificationMax() < 1.3


def test_the_height_raster_needs_no_plots(files):
    first, *_, last = rasters(files, "dsm")
    done = run("canopyheight", RASTERS=[last], GROUND=first, MAP=TEMPORARY)
    assert done.layer("MAP").bandCount() == 1 and Path(first).name in done.log
    assert "Choose the plots" in failure("canopyheight", RASTERS=[last])


def test_lodging_is_scored_and_mapped(plots, files):
    done = run("detectlodging", PLOTS=plots, FLIGHTS=files["flights"], OUTPUT=loaded(), MAP=loaded())
    scored, truth = styled(done, "OUTPUT"), QgsVectorLayer(str(Path(files["plots"]).with_name("truth.gpkg")))
    pairs = [
        pair for pair in zip(column(scored, "lodg_score"), column(truth, "lodging"), strict=True) if pair[1] is not None
    ]
    assert (done.results["BEFORE"], done.results["AFTER"]) == ("2026-06-24", "2026-07-02")
    assert max(abs(ours - true) for ours, true in pairs) < 20 and {0, 1} <= set(column(scored, "lodged"))
    assert len(set(fills(scored))) > 2 and isinstance(styled(done, "MAP").renderer(), QgsPalettedRasterRenderer)


def test_lodging_without_a_dsm_asks_for_a_model(plots, files):
    log = failure("detectlodging", PLOTS=plots, RASTERS=rasters(files, "multispectral"), OUTPUT=TEMPORARY)
    assert "a model is needed" in log
