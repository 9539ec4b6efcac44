import pytest

from agenticvision.curation.labels.concepts import concepts_for
from agenticvision.curation.labels.tasks import DetectTask


@pytest.mark.slow
def test_labels_that_format_1_made_stay_up_to_date(name):
    task = DetectTask(None, concepts_for(["boat", "Swimmer: a person in the water"]))
    assert (task.key, task._recipe_fingerprint) == ("labels:auto_labels", "b8d89e32ed939548")
