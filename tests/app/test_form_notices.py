import agenticvision as agv
from agenticvision.operators.forms import form_for
from support.toy_sets import toy_set


def test_a_form_counts_the_images_that_its_step_leaves_out(name, tmp_path):
    toys = toy_set(name, tmp_path, [("train", "red")] * 3)
    toys.skip(2).clear_sample_field("ground_truth")

    def notice(**values):
        shown = form_for(agv.export, values, toys, toys).properties.get("left_out")
        return shown and shown.view.label

    assert notice().endswith("1 unfinished image.")
    assert notice(include=["unlabelled"]) is None
