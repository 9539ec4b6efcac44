"""Embeds the prompts with which search compares a query. Run it after changing them.

python -m training.search_prompts
"""

import numpy as np

from agenticvision.storage.samples import in_chunks
from agenticvision.vision.encoders import SIGLIP, load_encoder
from agenticvision.vision.relevance.scores import PROMPT_VECTORS, prompts

_BATCH_SIZE = 16


def main() -> None:
    encoder = load_encoder(SIGLIP.name)
    batches = [encoder.embed_texts(batch) for batch in in_chunks(prompts(), _BATCH_SIZE)]
    np.save(PROMPT_VECTORS, np.concatenate(batches).astype("<f2"))


if __name__ == "__main__":
    main()
