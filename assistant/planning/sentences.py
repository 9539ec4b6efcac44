"""Turns sentences into vectors, which are close where the meanings are."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np

from agenticvision.core.files import atomic_path, content_hash
from agenticvision.core.libraries import quiet_transformers
from agenticvision.core.settings import settings
from agenticvision.core.weights import HubWeights
from agenticvision.vision.pixels import Floats

MINILM = HubWeights(
    name="sentence-transformers/all-MiniLM-L6-v2",
    revision="1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    sha256="53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    licence="Apache-2.0",
    other_files=("config.json", "tokenizer.json", "tokenizer_config.json"),
)

_BATCH_SIZE = 64
_MOST_TOKENS = 128
_WORD_ENDINGS = ("##s", "##es", "##ed", "##ing")


def embed(sentences: Sequence[str]) -> Floats:
    """Returns a vector of unit length for each sentence."""
    # Sentences of about one length share a batch, so that little of it is padding.
    order = np.argsort([len(sentence) for sentence in sentences])
    by_length = [sentences[index] for index in order]

    starts = range(0, len(by_length), _BATCH_SIZE)
    batches = [_embed_batch(by_length[start : start + _BATCH_SIZE]) for start in starts]
    return np.concatenate(batches)[np.argsort(order)]


def embed_cached(sentences: Sequence[str]) -> Floats:
    """Like `embed`, for sentences that seldom change. The vectors are kept in the cache folder."""
    key = content_hash("\n".join([MINILM.revision, *sentences]).encode())
    path = settings().cache / "sentences" / f"{key}.npy"
    if not path.exists():
        with atomic_path(path) as partial, partial.open("wb") as file:
            np.save(file, embed(sentences))
    return np.asarray(np.load(path))


def similarities(sentence: str, others: Sequence[str]) -> Floats:
    """Returns the cosine similarity of a sentence to each of the others."""
    return _embed_remembered(tuple(others)) @ embed([sentence])[0]


def is_common_word(word: str) -> bool:
    """Whether the encoder knows the word whole, or with no more than an ending added."""
    tokenizer, _ = _load_encoder()
    pieces = tokenizer.tokenize(word)
    return len(pieces) == 1 or (len(pieces) == 2 and pieces[1] in _WORD_ENDINGS)


@lru_cache(maxsize=32)
def _embed_remembered(sentences: tuple[str, ...]) -> Floats:
    return embed(sentences)


def _embed_batch(sentences: list[str]) -> Floats:
    import torch

    tokenizer, network = _load_encoder()
    tokens = tokenizer(
        sentences, padding=True, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt"
    )
    with torch.inference_mode():
        states = network(**tokens).last_hidden_state * tokens["attention_mask"][..., None]
    return torch.nn.functional.normalize(states.sum(1)).numpy()


@cache
def _load_encoder() -> tuple[Any, Any]:
    from transformers import AutoModel, AutoTokenizer

    with quiet_transformers():
        folder = MINILM.fetch()
        return AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder).eval()
