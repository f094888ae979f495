"""Choices that both the dialogs and the jobs know. Saved models and scripts store these strings."""

STATISTICS = ("mean", "median", "sd", "min", "max", "p5", "p10", "p25", "p75", "p90", "p95")
DEFAULT_STATISTICS = ("mean",)

ARCHITECTURES = ("Auto", "TriNet", "3D-CNN", "2D-CNN", "BLSTM", "Baseline")
DEFAULT_ARCHITECTURE = "Auto"
DEFAULT_PLAN_ARCHITECTURE = "Baseline"
DEFAULT_PLAN_LOSS = 5.0  # per cent of the accuracy

FEATURE_SETS = WITH_HEIGHT, ALL_BANDS, RGB = "All bands and height", "All bands", "RGB"

IMAGE_FORMATS = ("GeoTIFF", "PNG")
DEFAULT_IMAGE_FORMAT = "GeoTIFF"

FIRST_CORNERS = ("Where the outline starts", "North-west", "North-east", "South-east", "South-west")

DEFAULT_LODGED_FROM = 10.0  # per cent of a plot's crop

DEMO_SIZES = ("tiny", "small", "medium", "paper")
DEFAULT_DEMO_SIZE = "small"

DEFAULT_TRIAL_FIELD = "trial"
DEFAULT_SEED = 1
DEFAULT_SCORE_NAME = "score"
DEFAULT_LARGEST_GAP = 7  # days between a flight and the one of the model that it stands for
