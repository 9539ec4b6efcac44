"""The small networks that turn DETR's queries, and SigLIP's view of them, into a user's classes."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torchvision.ops import box_convert

_LEAST_CHANCE = 1e-6


@dataclass(frozen=True)
class Sizes:
    """The widths of a query and of a crop's vector, and how many classes DETR and we have."""

    query: int
    look: int
    old_classes: int
    classes: int


class DetrHeads(nn.Module):
    """DETR's own two heads. Its last class is "no object"."""

    def __init__(self, width: int, classes: int, names: Sequence[str] = ()) -> None:
        super().__init__()
        self.names = list(names)
        self.classifier = nn.Linear(width, classes)
        self.locator = nn.Sequential(
            nn.Linear(width, width),
            nn.ReLU(),
            nn.Linear(width, width),
            nn.ReLU(),
            nn.Linear(width, 4),
        )

    def chances(self, queries: Tensor) -> Tensor:
        return self.classifier(queries).softmax(dim=-1)

    def corners(self, queries: Tensor) -> Tensor:
        """Returns each query's (left, top, right, bottom), as shares of the image."""
        return box_convert(self.locator(queries).sigmoid(), "cxcywh", "xyxy")


class AdaptedHeads(nn.Module):
    """Says of each query whether it is an object, which class it has, and where it lies.

    What is learned is a correction to what DETR says, and starts at zero. So a class with few
    examples keeps what DETR knows of it.

    Attributes:
        shares: For each of our classes, how much of each of DETR's belongs to it.
        captions: SigLIP's vector for each class's name, less their mean.
    """

    shares: Tensor
    captions: Tensor
    mean_look: Tensor

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.detr = DetrHeads(sizes.query, sizes.old_classes)
        self.register_buffer("shares", torch.zeros(sizes.classes, sizes.old_classes))
        self.register_buffer("captions", torch.zeros(sizes.classes, sizes.look))
        self.register_buffer("mean_look", torch.zeros(sizes.look))

        self.presence = _zeroed(nn.Linear(sizes.query, 1))
        self.class_by_query = _zeroed(nn.Linear(sizes.query, sizes.classes))
        self.class_by_look = _zeroed(nn.Linear(sizes.look, sizes.classes, bias=False))
        self.caption_weight = nn.Parameter(torch.zeros(()))

    def forward(self, queries: Tensor, looks: Tensor) -> tuple[Tensor, Tensor]:
        """Returns each query's confidence in each class, and its corners.

        Args:
            queries: Shaped (N, query).
            looks: Shaped (N, look): the vector of each query's crop, or zeros if it has none.
        """
        prior = self.prior(queries)
        presence = self.presence_logits(queries, prior).sigmoid()
        chances = self.class_logits(queries, looks, prior).softmax(dim=-1)
        return presence[:, None] * chances, self.detr.corners(queries)

    def prior(self, queries: Tensor) -> Tensor:
        """Returns the chance of each of our classes, by DETR's classes alone."""
        return (self.detr.chances(queries) @ self.shares.T).clamp(min=_LEAST_CHANCE)

    def presence_logits(self, queries: Tensor, prior: Tensor) -> Tensor:
        chance = prior.sum(dim=-1).clamp(max=1 - _LEAST_CHANCE)
        return (chance / (1 - chance)).log() + self.presence(queries)[..., 0]

    def class_logits(self, queries: Tensor, looks: Tensor, prior: Tensor) -> Tensor:
        has_look = looks.abs().sum(dim=-1, keepdim=True) > 0
        centred = (looks - self.mean_look) * has_look

        by_look = self.class_by_look(centred) + self.caption_weight * centred @ self.captions.T
        return prior.log() + self.class_by_query(queries) + by_look


def _zeroed(layer: nn.Linear) -> nn.Linear:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer
