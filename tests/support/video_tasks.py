"""A task for the video runner, which reads the numbers off the frames of `support.clips`."""

import fiftyone as fo

from agenticvision.engine.video_task import VideoTask
from agenticvision.storage.findings import Finding
from support.clips import number_of


def videos_of(name, paths):
    videos = fo.Dataset(name)
    videos.add_samples([fo.Sample(str(path)) for path in paths])
    return videos


class ReadNumbers(VideoTask):
    key = "numbers"

    def __init__(self, fps=2):
        self.recipe = {"fps": fps}
        self.fields = {"numbers": fo.ListField(fo.IntField())}
        self.scanned = []

    def values_of(self, pixels):
        return {"number": number_of(pixels)}

    def scan(self, stretch):
        for timestamp, pixels in stretch.frames(self.recipe["fps"]):
            self.scanned.append(number_of(pixels))
            yield Finding(timestamp, self.values_of(pixels))

    def finish(self, item, findings, edit):
        return {"numbers": [finding.values["number"] for finding in findings]}
