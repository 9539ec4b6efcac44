import cv2

from agenticvision.engine.threads import opencv_on_one_core


def test_opencv_gets_its_threads_back_when_the_last_user_leaves():
    before = cv2.getNumThreads()
    with opencv_on_one_core:
        with opencv_on_one_core:
            pass
        assert cv2.getNumThreads() == 1
    assert cv2.getNumThreads() == before
