"""A folder of images and annotation files, and what the readers find in it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from pathlib import Path

from pydantic import ValidationError

from agenticvision.curation.ingest.readers.annotation_store import AnnotationStore
from agenticvision.curation.ingest.readers.box_forms import has_shares_for_pixels
from agenticvision.curation.ingest.readers.claims import Claim, Ruling, rule_on
from agenticvision.curation.ingest.readers.frame_labels import FrameLabels
from agenticvision.curation.ingest.readers.image_names import ImageNames
from agenticvision.curation.ingest.readers.label_sets import LabelSets
from agenticvision.curation.ingest.readers.layout_names import (
    nearest_split,
    split_in_name,
    split_named,
    split_of_folder,
)
from agenticvision.curation.ingest.readers.problems import Problems
from agenticvision.curation.ingest.readers.sent_names import SentNames
from agenticvision.curation.ingest.readers.shapes import Annotation, Shape, class_name
from agenticvision.curation.ingest.readers.side_files import find_side_files
from agenticvision.curation.ingest.readers.source_files import SourceFiles
from agenticvision.storage.vendor_packages import Package
from agenticvision.vision.images import IMAGE_SUFFIXES
from agenticvision.vision.video import VIDEO_SUFFIXES


class Delivery(SourceFiles):
    """The files of one source. The readers fill in what they find.

    Attributes:
        images: Its images. If it has only labels, these are the dataset's images.
        videos: Its videos.
        held_frames: If it has only labels, the video of each image that was cut out of one.
        documents: Its PDFs.
        side_files: The image files that are no photos, each with its kind, such as "mask".
        is_labels_only: Whether it has neither images nor videos.
        annotations: The labels of each image that has any.
        frame_labels: The labels of each video that has any.
        label_sets: What each file, or folder of files, has offered.
        in_shares: The images whose boxes are in shares, though their format has pixels.
        folder_classes: The class of each image, where its folder's name gives one.
        partly_read: The images that have labels of which some could not be read.
        licences: The licence of each image for which the source states one.
        origins: The address that each image was published at, likewise.
        splits: The split of each media file that has one.
        classes: The classes in their order, with the ids that the source gave them.
        archive: The zip file that it was unpacked from, if any.
        packages: The packages of `send_for_labelling` whose images it names.
        notes: Sentences for the report, on what the readers have assumed.
    """

    def __init__(
        self,
        source: Path,
        held_images: Callable[[], Iterable[str]] = tuple,
        archive: Path | None = None,
        encoding: str | None = None,
        only: Sequence[Path] | None = None,
    ) -> None:
        super().__init__(source, encoding, only)
        self.archive = archive
        self._names: ImageNames | None = None
        self._claims: dict[Path, Claim] = {}
        self._contested: set[Path] = set()
        self._with_stated_split: set[Path] = set()

        self.images = self.with_suffix(*IMAGE_SUFFIXES)
        self.videos = self.with_suffix(*VIDEO_SUFFIXES)
        self.documents = self.with_suffix(".pdf")
        self.understood.update(self.images, self.videos, self.documents)
        self._folder_splits = _splits_by_folder(self.understood, self.root)
        self.splits = dict(self._folder_splits)
        self.side_files = find_side_files(self.images)
        self.images = [image for image in self.images if image not in self.side_files]

        self.is_labels_only = not (self.images or self.videos)
        if self.is_labels_only:
            self.images = list(map(Path, held_images()))
        self.held_frames: dict[Path, Path] = {}
        self.annotations = AnnotationStore()
        self.label_sets = LabelSets()
        self.in_shares: set[Path] = set()
        self.frame_labels: dict[Path, FrameLabels] = {}
        self.folder_classes: dict[Path, str] = {}
        self.partly_read: set[Path] = set()
        self.licences: dict[Path, str] = {}
        self.origins: dict[Path, str] = {}
        self.classes: dict[str, int | None] = {}
        self.packages: list[Package] = []
        self.notes: list[str] = []

    @property
    def brings_anything(self) -> bool:
        contents = self.annotations or self.frame_labels or self.documents or self.packages
        return bool(contents) or not self.is_labels_only

    @property
    def media(self) -> list[Path]:
        """Its own images, videos and PDFs."""
        return [*([] if self.is_labels_only else self.images), *self.videos, *self.documents]

    @property
    def names(self) -> ImageNames:
        if self._names is None:
            self._names = SentNames(
                self.root, self.images, self.files, self.is_labels_only, self.packages
            )
        return self._names

    def lasting_path(self, file: Path | None) -> Path:
        """Returns a path for a file, or for the whole source, that a new edition of it keeps.

        Each edition of an archive is unpacked to another folder.
        """
        place = file or self.root
        if self.archive and place.is_relative_to(self.root):
            return self.archive / place.relative_to(self.root)
        return place

    def set_aside(self, paths: Iterable[Path], kind: str) -> None:
        """Keeps images that belong to others, such as masks, from becoming samples.

        `kind` is a noun for the report, such as "mask". Give many paths in one call.
        """
        new_paths = [path for path in paths if path not in self.side_files]
        if new_paths:
            self.side_files |= dict.fromkeys(new_paths, kind)
            self.images = [image for image in self.images if image not in self.side_files]
            self._names = None

    def candidates(self, name: str, near: Path, subset: str | None = None) -> list[Path]:
        """Returns the images that best fit a name which the annotation file `near` states."""
        return self.names.match(name, near, subset).images

    def finish_reading(self) -> None:
        super().finish_reading()
        self._names = None
        self._claims = {}
        for (loser, winner), count in self.label_sets.losses.items():
            other = "another entry" if winner == loser else self.shown(winner)
            self.skip(loser, f"{count} of its images already have labels from {other}")

    def add_classes(self, names: Iterable[str]) -> None:
        for name in names:
            self.classes.setdefault(class_name(name), None)

    def add_numbered_classes(self, names: dict[int, str], used_ids: Collection[int] = ()) -> None:
        """Roboflow lists a name twice, for the class and for its parent. The id in use counts."""
        self.add_classes(names.values())
        for class_id in sorted(names, key=lambda class_id: class_id not in used_ids):
            name = class_name(names[class_id])
            if self.classes[name] is None:
                self.classes[name] = class_id

    def state_split(self, image: Path, split: str) -> None:
        """Gives an image the split that a file states. It overrules folders, and later files."""
        if image not in self._with_stated_split:
            self._with_stated_split.add(image)
            self.splits[image] = split

    def correct_folder_split(self, image: Path, split: str | None) -> None:
        """Replaces the split that an image has from a folder which has turned out to be a class."""
        if image not in self._with_stated_split:
            self.splits.pop(image, None)
            if split:
                self.splits[image] = split

    def attach(
        self, name: str, annotation: Annotation, is_partial: bool = False, subset: str | None = None
    ) -> Path | None:
        """Gives labels to the image that `name` means, unless it has some, and returns it.

        A name that fits no image, or several, is reported.

        Args:
            name: The image's whole path, as the file states it.
            is_partial: Whether the file has further shapes for the image, which could not be read.
            subset: The split or subset that the file states for the image, as it is written there.
        """
        source = annotation.source
        images, fit, doubt = self.names.match(name, source, subset)
        if len(images) > 1:
            self.skip(source, f"it labels {name}, which fits {len(images)} images equally")
            return None
        if not images:
            self._report_missing(name, source, subset)
            return None

        (image,) = images
        claim = Claim(name, source, fit, doubt, subset)
        if not self._holds(claim, image):
            return None

        self._take_split(image, source, subset)
        self.label_sets.note_offer(image, annotation)
        if image in self.annotations:
            self.understood.add(source)
            self.label_sets.note_rivals(image, annotation, self.annotations[image])
        else:
            self._claims[image] = claim
            self.annotations.add(image, annotation)
            self.understood.add(source)
            self.add_classes(annotation.listed_classes)
            if has_shares_for_pixels(annotation):
                self.in_shares.add(image)
            if is_partial:
                self.partly_read.add(image)
            else:
                self.partly_read.discard(image)
        return image

    def note_unread(self, name: str, near: Path, subset: str | None = None) -> None:
        """Notes that the file `near` has labels for this image, and that none could be read."""
        images = self.candidates(name, near, subset)
        if len(images) == 1 and images[0] not in self.annotations:
            self.partly_read.update(images)

    def attach_own(self, name: str, annotation: Annotation, is_partial: bool = False) -> None:
        """Attaches one image's own file. If both were renamed or moved, the name in it is stale."""
        path = annotation.source
        namesakes = self.candidates(path.name, path)
        names_a_namesake = not set(namesakes).isdisjoint(self.names.namesakes(name))
        is_beside = any(image.parent == path.parent for image in namesakes)
        is_stale = not name or is_beside or (namesakes and not names_a_namesake)
        if is_stale and set(namesakes).isdisjoint(self.candidates(name, path)):
            name = path.name
        self.attach(name, annotation, is_partial)

    def attach_lines(
        self,
        path: Path,
        lines: Sequence[str],
        parse: Callable[[str], Shape],
        in_pixels: bool = False,
        name: str | None = None,
    ) -> Path | None:
        """Attaches a text file with a line for each object. A bad line costs only itself."""
        shapes = []
        problems = Problems(self, path)
        for number, line in enumerate(lines, 1):
            if not line.strip() or line.lstrip().startswith("#"):
                continue
            try:
                shapes.append(parse(line))
            except ValidationError as error:
                problems.report(f"line {number}: {error.errors()[0]['input']} is not a number")
            except ValueError as error:
                problems.report(f"line {number}: {error}")

        # A file of bad lines must not pass for an image with no objects.
        if problems.count and not shapes:
            self.note_unread(name or path.name, path)
            return None
        return self.attach(
            name or path.name, Annotation(path, shapes, in_pixels), problems.count > 0
        )

    def _holds(self, claim: Claim, image: Path) -> bool:
        """Weighs a claim against an earlier one, and reports the one that loses."""
        earlier = self._claims.get(image)
        if earlier:
            ruling = rule_on(earlier, claim)
        else:
            ruling = Ruling.EARLIER if claim.doubt and image in self._contested else Ruling.BOTH

        if earlier and ruling in (Ruling.LATER, Ruling.UNKNOWN):
            self._withdraw_labels(image)
            self._report_missing(earlier.name, earlier.source, earlier.subset)
        if ruling is Ruling.UNKNOWN:
            self._contested.add(image)
        if ruling in (Ruling.EARLIER, Ruling.UNKNOWN):
            self._report_missing(claim.name, claim.source, claim.subset)
            return False
        return True

    def _withdraw_labels(self, image: Path) -> None:
        self.annotations.remove(image)
        self.in_shares.discard(image)
        self.partly_read.discard(image)
        self._with_stated_split.discard(image)
        for values in (self._claims, self.licences, self.origins, self.splits):
            values.pop(image, None)
        if image in self._folder_splits:
            self.splits[image] = self._folder_splits[image]

    def _take_split(self, image: Path, source: Path, subset: str | None) -> None:
        """A file named val.json beside train.json holds images out of the training folder."""
        if split := split_of_folder(subset or ""):
            self.state_split(image, split)
            return

        named_split = split_in_name(source)
        is_in_training_folder = self._folder_splits.get(image) == "train"
        if named_split and is_in_training_folder and not self.names.namesakes(source.name):
            has_file_for_training = self.names.layout.has_file_for("train", source.suffix.lower())
            if named_split != "train" and has_file_for_training:
                self.state_split(image, named_split)

    def _report_missing(self, name: str, source: Path, subset: str | None) -> None:
        entry = f"{name} of {subset}" if subset else name
        place = "dataset" if self.is_labels_only else "folder"
        reason = f"it labels {entry}, which is not in the {place}"
        if namesakes := self.names.namesakes(name):
            other = Path(*namesakes[0].parts[-2:])
            reason += f"; it is missing, since {other} is taken for another image of that name"
        self.skip(source, reason)


def _splits_by_folder(paths: Collection[Path], root: Path) -> dict[Path, str]:
    """The nearest folder that is named after a split decides, up to the source's own.

    A looser name, such as test_images, counts only beside a folder for another split.
    """
    folders = {path.parent for path in paths}
    loose_splits = {folder: nearest_split(folder.relative_to(root).parts) for folder in folders}
    has_several = len(set(loose_splits.values()) - {None}) > 1

    @cache
    def split_of(folder: Path) -> str | None:
        if has_several and loose_splits[folder]:
            return loose_splits[folder]
        return nearest_split(filter(split_named, folder.relative_to(root.parent).parts))

    return {path: split for path in paths if (split := split_of(path.parent))}
