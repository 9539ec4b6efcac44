"""The names of the fields that several capabilities share."""

PREVIEW_FIELD = "preview_filepath"
RESTORED_FIELD = "restored_filepath"
RESTORED_OR_PREVIEW_FIELD = "restored_preview_filepath"

SCORE_FIELD = "quality_score"

DEGRADATIONS_FIELD = "degradations"

TRACE_FIELD = "restoration"

PARENT_FIELD = "augmented_from"
RECIPE_FIELD = "augmentation"

AUTO_LABELS_FIELD = "auto_labels"
