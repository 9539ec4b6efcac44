"""Says which images a training will learn from. Each kind of model chooses them in its own way."""

from fiftyone.core.collections import SampleCollection

from agenticvision.assistant.actions import arguments_of
from agenticvision.assistant.conversation.forecast import Forecast, Target
from agenticvision.assistant.wording import step_in_words
from agenticvision.core.errors import NotFoundError
from agenticvision.curation.detectors.train import kind_and_start
from agenticvision.curation.training_rule import training_images
from agenticvision.storage.splits import GAP_TAG, HELD_OUT, SPLITS, in_splits, outside_splits
from agenticvision.storage.views import count_samples, has_samples


def forecast_training(target: Target) -> Forecast:
    arguments = arguments_of(target.step)
    plain = Forecast(step_in_words(target.step, target.in_words()), target.samples)
    if target.samples.media_type != "image" or arguments["version"]:
        return plain
    try:
        kind, _ = kind_and_start(arguments["model"])
    except NotFoundError:  # The step itself will say so.
        return plain

    is_ours = kind != "ultralytics"
    samples, left_out = _for_training(target.samples, takes_unsplit=is_ours)
    include = set(arguments["include"] or ()) - ({"unlabelled"} if is_ours else set())
    training = training_images(samples, arguments["field"], include)
    unfinished = [
        f"{count:,} {name.replace('_', ' ')}" for name, count in training.left_out.items()
    ]

    clauses = [step_in_words(target.step, target.in_words(training.view))]
    if is_ours and not has_samples(in_splits(target.samples, "val")):
        clauses.append("it keeps some of them aside to validate on")
    elif not is_ours and not has_samples(in_splits(target.samples, *SPLITS)):
        clauses.append("it splits them first, and learns from those in train")

    if kind == "small" and unfinished:
        clauses.append(f"as time allows, it adds a model's labels on {' and '.join(unfinished)}")
    else:
        left_out = unfinished + left_out
    if left_out:
        clauses.append(f"it leaves out {' and '.join(left_out)}")
    return Forecast("; ".join(clauses), training.view)


def _for_training(
    samples: SampleCollection, takes_unsplit: bool
) -> tuple[SampleCollection, list[str]]:
    """Returns the images that their splits allow to be trained on, and the others in words."""
    rest = outside_splits(samples, *HELD_OUT)
    if takes_unsplit:
        taken, others = rest.match_tags(GAP_TAG, bool=False), "between two splits"
    else:
        has_train = has_samples(in_splits(rest, "train"))
        taken, others = in_splits(rest, "train") if has_train else rest, "in no split"

    counts = {
        "of val and test": count_samples(samples) - count_samples(rest),
        others: count_samples(rest) - count_samples(taken),
    }
    return taken, [f"{count:,} {words}" for words, count in counts.items() if count]
