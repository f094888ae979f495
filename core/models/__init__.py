"""Networks, training, validation and the model file. Arrays in and out: nothing here reads rasters."""
