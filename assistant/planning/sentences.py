"""What sentences mean, as vectors."""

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
_BATCH = 64


def embed(sentences: Sequence[str]) -> Floats:
    """Of unit length."""
    import torch

    tokenizer, network = _load()
    vectors, order = [], np.argsort(list(map(len, sentences)))  # So that little is padding.
    for start in range(0, len(sentences), _BATCH):
        some = [sentences[index] for index in order[start : start + _BATCH]]
        tokens = tokenizer(some, padding=True, truncation=True, max_length=128, return_tensors="pt")
        with torch.inference_mode():
            states = network(**tokens).last_hidden_state * tokens["attention_mask"][..., None]
        vectors.append(torch.nn.functional.normalize(states.sum(1)).numpy())
    return np.concatenate(vectors)[np.argsort(order)]


def embed_once(sentences: Sequence[str]) -> Floats:
    """For many that seldom change. They are kept in the cache folder."""
    key = content_hash("\n".join([MINILM.revision, *sentences]).encode())
    if not (path := settings().cache / "sentences" / f"{key}.npy").exists():
        with atomic_path(path) as partial, partial.open("wb") as file:
            np.save(file, embed(sentences))
    return np.asarray(np.load(path))


def likeness(sentence: str, others: Sequence[str]) -> Floats:
    return _remembered(tuple(others)) @ embed([sentence])[0]


def is_common_word(word: str) -> bool:
    """Whether the encoder knows it whole, or with no more than an ending added."""
    pieces = _load()[0].tokenize(word)
    return len(pieces) == 1 or (len(pieces) == 2 and pieces[1] in ("##s", "##es", "##ed", "##ing"))


_remembered = lru_cache(maxsize=32)(embed)


@cache
def _load() -> tuple[Any, Any]:
    from transformers import AutoModel, AutoTokenizer

    with quiet_transformers():
        folder = MINILM.fetch()
        return AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder).eval()
