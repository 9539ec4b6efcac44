"""Fits the adapted heads to labelled images, in seconds, from their features alone."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn import functional
from torchvision.ops import box_iou, generalized_box_iou, generalized_box_iou_loss

from agenticvision.vision.adapted.features import Features
from agenticvision.vision.adapted.heads import AdaptedHeads, DetrHeads, Sizes
from agenticvision.vision.boxes import shares_inside
from agenticvision.vision.learning.examples import Truth, as_corners, rare_class_offsets
from agenticvision.vision.pixels import Floats
from agenticvision.vision.zero_shot import Concept

_SAME_OBJECT = 0.5  # The overlap from which a query is on a true box.
_NAMESAKE_EXAMPLES = 2.0  # A class of DETR's with the same name counts as so many examples.
_KIN_EXAMPLES = 1.0
_STRAY_EXAMPLES = 0.02  # So many are supposed of any class, under any of DETR's.

# DETR's own weights for the distance and the overlap of two boxes.
_DISTANCE_WEIGHT = 5.0
_OVERLAP_WEIGHT = 2.0
_BACKGROUND_WEIGHT = 0.3

_BATCH_SIZE = 4
_EPOCHS = 30
_MOST_STEPS = 3000
_LOCATOR_RATE = 1e-4
_PRESENCE_RATE = 1e-3
_GREATEST_GRADIENT = 0.1

# How far each weight of the classifier is expected to move: the spread of its normal prior.
_QUERY_SPREAD = 0.12
_LOOK_SPREAD = 8.0
_BIAS_SPREAD = 1.0
_USUAL_CAPTION_WEIGHT = 75.0
_CAPTION_SPREAD = 20.0
_CLASSIFIER_ITERATIONS = 100


@dataclass(frozen=True)
class _Image:
    """One labelled image, as tensors.

    Attributes:
        background_weights: How much each query counts if it is on no object.
    """

    features: Features
    queries: Tensor
    classes: Tensor
    corners: Tensor
    background_weights: Tensor


def fit_heads(
    features: Sequence[Features],
    truths: Sequence[Truth],
    concepts: Sequence[Concept],
    captions: Floats,
    detr: DetrHeads,
    epochs: int | None = None,
    seed: int = 0,
    time_used: Callable[[], float] = lambda: 0.0,
) -> AdaptedHeads:
    """Returns heads for `concepts`. `AdaptedModel.fit` describes the arguments."""
    classes = [concept.name for concept in concepts]
    old_classes, width = detr.classifier.weight.shape
    heads = AdaptedHeads(Sizes(width, captions.shape[1], old_classes, len(classes)))
    heads.detr.load_state_dict(detr.state_dict())
    heads.captions.copy_(torch.from_numpy(captions - captions.mean(axis=0)))

    with torch.no_grad():
        images = [_as_image(*pair, classes, detr) for pair in zip(features, truths, strict=True)]
        heads.shares.copy_(_class_shares(images, concepts, detr))

    steps = -(-len(images) * (epochs or _EPOCHS) // _BATCH_SIZE)
    with torch.enable_grad():
        _fit_classifier(heads, images)
        _fit_boxes(heads, images, steps if epochs else min(steps, _MOST_STEPS), seed, time_used)

    heads.requires_grad_(False)
    heads.class_by_query.bias.add_(torch.from_numpy(rare_class_offsets(truths, classes)))
    return heads.eval()


def _as_image(features: Features, truth: Truth, classes: Sequence[str], detr: DetrHeads) -> _Image:
    queries = torch.from_numpy(features.queries).float()
    corners = detr.corners(queries)

    boxes = torch.cat([corners[:, :2], corners[:, 2:] - corners[:, :2]], dim=1).tolist()
    is_in_region = shares_inside(boxes, truth.regions).max(axis=1, initial=0) > _SAME_OBJECT
    return _Image(
        features,
        queries,
        classes=torch.from_numpy(truth.class_indices(classes)),
        corners=torch.from_numpy(as_corners(truth.boxes)),
        background_weights=torch.from_numpy(~is_in_region) * _BACKGROUND_WEIGHT,
    )


def _class_shares(images: Sequence[_Image], concepts: Sequence[Concept], detr: DetrHeads) -> Tensor:
    """Counts what the objects that DETR gives each of its classes really are."""
    counts = torch.full((len(concepts), detr.classifier.out_features), _STRAY_EXAMPLES)
    for row, concept in enumerate(concepts):
        for column, name in enumerate(detr.names):
            if name in (concept.words, *concept.synonyms):
                counts[row, column] += _NAMESAKE_EXAMPLES
            elif name in concept.parents:
                counts[row, column] += _KIN_EXAMPLES

    background = torch.ones(counts.shape[1])
    for image in images:
        chances = detr.chances(image.queries)
        rows, targets = _match(1 - chances[:, -1], detr.corners(image.queries), image.corners)
        counts.index_add_(0, image.classes[targets], chances[rows])

        is_background = image.background_weights > 0
        is_background[rows] = False
        background += _BACKGROUND_WEIGHT * chances[is_background].sum(dim=0)
    return counts / (counts.sum(dim=0) + background)


def _match(presence: Tensor, corners: Tensor, true_corners: Tensor) -> tuple[Tensor, Tensor]:
    """Gives each true box a query of its own, as DETR does. Returns the queries and the boxes."""
    costs = (
        _DISTANCE_WEIGHT * torch.cdist(corners, true_corners, p=1)
        - _OVERLAP_WEIGHT * generalized_box_iou(corners, true_corners)
        - presence[:, None]
    )
    rows, targets = linear_sum_assignment(costs.detach().nan_to_num().numpy())
    return torch.from_numpy(rows), torch.from_numpy(targets)


def _fit_classifier(heads: AdaptedHeads, images: Sequence[_Image]) -> None:
    """Logistic regression on the objects, in which each weight is held near its first value."""
    with torch.no_grad():
        parts = [_queries_on_objects(heads.detr, image) for image in images if len(image.classes)]
        queries, looks, classes, weights = map(torch.cat, zip(*parts, strict=True))
        prior = heads.prior(queries)

        seen_looks = looks[looks.any(dim=1)]
        heads.mean_look.copy_(seen_looks.sum(dim=0) / max(len(seen_looks), 1))

    priors = {
        "class_by_query.weight": (0.0, _QUERY_SPREAD),
        "class_by_query.bias": (0.0, _BIAS_SPREAD),
        "class_by_look.weight": (0.0, _LOOK_SPREAD),
        "caption_weight": (_USUAL_CAPTION_WEIGHT, _CAPTION_SPREAD),
    }
    # The search is in units of each spread, in which all directions are about equally steep.
    moves = {name: torch.zeros_like(heads.get_parameter(name)).requires_grad_() for name in priors}
    optimiser = torch.optim.LBFGS(
        moves.values(), max_iter=_CLASSIFIER_ITERATIONS, line_search_fn="strong_wolfe"
    )

    def apply_moves() -> None:
        for name, (usual, spread) in priors.items():
            heads.get_parameter(name).data = usual + spread * moves[name].detach()

    def loss() -> Tensor:
        apply_moves()
        heads.zero_grad()
        logits = heads.class_logits(queries, looks, prior)
        misfit = functional.cross_entropy(logits, classes, reduction="none") @ weights
        misfit.backward()

        for name, (_, spread) in priors.items():
            gradient = heads.get_parameter(name).grad
            assert gradient is not None
            moves[name].grad = spread * gradient + moves[name].detach()
        return misfit.detach() + sum(move.detach().square().sum() for move in moves.values()) / 2

    optimiser.step(loss)
    apply_moves()


def _queries_on_objects(detr: DetrHeads, image: _Image) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Returns the queries that show an object, with their looks, classes and weights.

    The weights of one object's queries add up to 1.
    """
    presence = 1 - detr.chances(image.queries)[:, -1]
    best_overlaps, targets = box_iou(detr.corners(image.queries), image.corners).max(dim=1)
    rows = torch.nonzero(best_overlaps >= _SAME_OBJECT)[:, 0]
    targets = targets[rows]

    weights = presence[rows] + 0.01
    totals = torch.zeros(len(image.corners)).index_add_(0, targets, weights)
    looks = torch.from_numpy(image.features.looks)[rows]
    return image.queries[rows], looks, image.classes[targets], weights / totals[targets]


def _fit_boxes(
    heads: AdaptedHeads,
    images: Sequence[_Image],
    steps: int,
    seed: int,
    time_used: Callable[[], float],
) -> None:
    """Tunes the boxes, and teaches each query to expect its own overlap with the truth."""
    locator = list(heads.detr.locator.parameters())
    presence = list(heads.presence.parameters())
    optimiser = torch.optim.AdamW(
        [{"params": locator, "weight_decay": 0}, {"params": presence, "weight_decay": 1}]
    )
    heads.detr.classifier.requires_grad_(False)

    for step, batch in enumerate(islice(_batches(images, seed), steps)):
        progress = max(step / steps, time_used())
        if progress >= 1:
            break
        for group, rate in zip(
            optimiser.param_groups, (_LOCATOR_RATE, _PRESENCE_RATE), strict=True
        ):
            group["lr"] = rate * (1 - progress)

        optimiser.zero_grad()
        _box_loss(heads, batch).backward()
        torch.nn.utils.clip_grad_norm_(locator + presence, _GREATEST_GRADIENT)
        optimiser.step()


def _batches(images: Sequence[_Image], seed: int) -> Iterator[list[_Image]]:
    generator = torch.Generator().manual_seed(seed)
    while True:
        for indices in torch.randperm(len(images), generator=generator).split(_BATCH_SIZE):
            yield [images[index] for index in indices]


def _box_loss(heads: AdaptedHeads, batch: Sequence[_Image]) -> Tensor:
    queries = torch.stack([image.queries for image in batch])
    logits = heads.presence_logits(queries, heads.prior(queries))
    corners = heads.detr.corners(queries)

    goals = torch.zeros_like(logits)
    weights = torch.stack([image.background_weights for image in batch])
    matched = []
    wanted = []
    for index, image in enumerate(batch):
        rows, targets = _match(logits[index].sigmoid(), corners[index], image.corners)
        matched.append(corners[index, rows])
        wanted.append(image.corners[targets])
        goals[index, rows] = box_iou(matched[-1].detach(), wanted[-1]).diagonal()
        weights[index, rows] = 1

    found, true = torch.cat(matched), torch.cat(wanted)
    misplacement = (
        _DISTANCE_WEIGHT * (found - true).abs().sum()
        + _OVERLAP_WEIGHT * generalized_box_iou_loss(found, true).sum()
    )
    doubt = functional.binary_cross_entropy_with_logits(logits, goals, weights, reduction="sum")
    return doubt / weights.sum().clamp(min=1) + misplacement / max(len(true), 1)
