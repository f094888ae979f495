"""The library behind every interface. It never imports QGIS or Qt."""
