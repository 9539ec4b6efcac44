"""Trains both of the perceiver's networks, on one stream of examples."""

from functools import partial

import torch
from torch import Tensor, nn

from training import common, loop
from training.examples import Examples
from training.perceiver.examples import example
from training.perceiver.labels import RealPhotos, ordinal_loss
from training.perceiver.networks import Perceiver

FLIPPED_PATCH_AXES = (2, 3, 4)  # Rows, columns and colours.
VOTE_WEIGHT = 0.3


def loss_of(network: Perceiver, *batch: Tensor) -> Tensor:
    """Returns the loss on a batch, which has a tensor for each part of an `Example`."""
    thumbnails, tones, patches, log_zoom, scene_bounds, patch_bounds = batch

    # Flips and swapped colours make an example new again at no cost to the workers.
    patches = patches.flip([axis for axis in FLIPPED_PATCH_AXES if torch.rand(()) < 0.5])
    if torch.rand(()) < 0.5:
        thumbnails = thumbnails.flip(2)

    with loop.half_precision():
        scene_levels = network.scene(thumbnails, tones)
        patch_levels, votes = network.detail(patches, log_zoom)

    # Asking each patch too keeps the network from knowing an image by its best one.
    vote_loss = VOTE_WEIGHT * ordinal_loss(votes, patch_bounds[:, None])
    patch_loss = ordinal_loss(patch_levels, patch_bounds) + vote_loss
    return ordinal_loss(scene_levels, scene_bounds) + patch_loss


def main() -> None:
    options = common.recipe_arguments(__doc__).parse_args()
    examples = Examples(partial(example, RealPhotos.find(options.photos)), options)

    network = Perceiver(pretrained=True)
    scene = network.scene
    scene.early.eval()  # ImageNet's batch statistics stay: our batches are lopsided.
    scene.late.eval()

    heads = nn.ModuleList([scene.looks, scene.tones, scene.head])
    peak_rates = {scene.late: 1.5e-4, heads: 2e-3, network.detail: 2e-3}
    loop.train(network, peak_rates, examples, partial(loss_of, network), options, weight_decay=0.1)


if __name__ == "__main__":
    main()
