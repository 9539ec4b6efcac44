"""Makes something happen in the middle of a step."""

import threading
from contextlib import contextmanager
from unittest.mock import patch

import fiftyone as fo

from agenticvision.engine import edit


def once_after(monkeypatch, owner, name, action):
    """Runs `action` once, when the first call of `owner.name` has returned.

    It runs in a thread of its own, and so knows nothing of the step's lock or edit.
    """
    original = getattr(owner, name)
    is_first = threading.Lock()

    def followed_by_action(*args, **kwargs):
        result = original(*args, **kwargs)
        if is_first.acquire(blocking=False):
            thread = threading.Thread(target=action)
            thread.start()
            thread.join()
        return result

    monkeypatch.setattr(owner, name, followed_by_action)


@contextmanager
def before_writing(field, action, nth=1):
    """Calls `action` just before the step's `nth` write to `field`, which must come."""
    apply_updates = edit.apply_updates
    writes = 0

    def interfering(dataset, updates):
        nonlocal writes
        if any(field in update.values for update in updates):
            writes += 1
            if writes == nth:
                action()
        return apply_updates(dataset, updates)

    with patch.object(edit, "apply_updates", interfering):
        yield
    assert writes >= nth, f"the step did not write {field}"


def draw(dataset, field, label):
    """Adds a label to the first sample, as the App would."""
    sample = dataset.first()
    sample.reload()
    if sample[field] is None:
        sample[field] = fo.Detections()
    sample[field].detections.append(label)
    sample.save()
