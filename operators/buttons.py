"""The text of a form's button, which says what will be done to how many samples."""

from agenticvision.engine.registry import AnyStep

_PHRASES = {
    "accept_labels": "Accept labels in {}",
    "augment": "Augment {}",
    "auto_label": "Label {}",
    "build_index": "Index {}",
    "check": "Check {}",
    "describe": "Describe {}",
    "evaluate": "Evaluate on {}",
    "export": "Export {}",
    "extract_frames": "Extract frames from {}",
    "fid": "Compare {}",
    "find_duplicates": "Find duplicates among {}",
    "find_label_issues": "Find label issues in {}",
    "find_scenes": "Find scenes in {}",
    "prepare": "Prepare {}",
    "remove_broken": "Remove the broken among {}",
    "remove_duplicates": "Remove duplicates among {}",
    "remove_labels": "Remove labels from {}",
    "remove_samples": "Remove {}",
    "report": "Write a report on {}",
    "restore": "Restore {}",
    "review_restoration": "Judge {}",
    "score_quality": "Score {}",
    "search": "Search {}",
    "segment": "Segment the boxes of {}",
    "select": "Select among {}",
    "send_for_labelling": "Package {}",
    "set_label_state": "Set the state of {}",
    "settle_conflicts": "Settle conflicts in {}",
    "split": "Split {}",
    "standardize_labels": "Standardise names in {}",
    "tag": "Tag {}",
    "tag_degradations": "Tag degradations in {}",
    "teach": "Teach on {}",
    "thin": "Thin out {}",
    "track": "Track objects in {}",
    "train": "Train on {}",
    "transform": "Transform {}",
    "untag": "Untag {}",
}


def button_for(step: AnyStep) -> str:
    """For a step that takes samples, "{}" stands for their count, as in "5 images"."""
    if step.subject != "samples":
        return step.label
    return _PHRASES.get(step.name, "Run on {}")
