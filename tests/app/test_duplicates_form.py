import fiftyone as fo
import pytest
from playwright.sync_api import expect

from support.copies import CHANGES
from support.photos import photo, save


@pytest.mark.slow
def test_the_groups_are_shown_before_anything_is_removed(dataset, folder, show):
    for name, kind in [
        ("motorcycle", "cropped"),
        ("motorcycle", "grey"),
        ("coffee", "letterboxed"),
    ]:
        dataset.add_sample(fo.Sample(str(save(folder / f"{kind}.jpg", CHANGES[kind](photo(name))))))
    dataset.add_sample(fo.Sample(str(save(folder / "coffee.jpg", photo("coffee"))), tags=["val"]))

    app = show(dataset)
    app.open_operator("Remove duplicates")
    expect(app.form).to_contain_text("have not been compared")
    app.execute()

    expect(app.form).to_contain_text("Up to 3 samples will be removed")
    expect(app.form.get_by_text("Kept")).to_have_count(2)
    app.page.wait_for_function(
        "[...document.querySelectorAll('[data-cy=agv-form] img')]"
        ".filter(image => image.naturalWidth).length == 5"
    )
    assert dataset.count() == 7

    app.run_form("removed 3 samples")
    assert dataset.count() == 4
