"""Makes something happen in the middle of a step."""

import threading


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
