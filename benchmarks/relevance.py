"""Whether search answers for things that are there, and says "nothing like that" for the rest.

python -m benchmarks.relevance DATA --keep vectors.pickle
"""

import argparse
import pickle
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from agenticvision.curation.search.embedding import EmbedTask
from agenticvision.vision.encoders import SIGLIP, load_encoder
from agenticvision.vision.pixels import Floats
from agenticvision.vision.relevance.scores import LEAST_MATCHING, lead, relevance
from benchmarks.common import show
from benchmarks.relevance_sets import (
    ABSENT,
    FOR_REPORTING,
    FOR_TUNING,
    PRESENT,
    Pictures,
    read_source,
)

Scorer = Callable[[Floats, Floats], Floats]

_SHARE_TO_REFUSE = 0.8


def scores_by_truth(
    sets: Sequence[Pictures], texts: dict[str, Floats], scorer: Scorer, truth: int
) -> list[Floats]:
    """Returns, for each set and query, the scores of the pictures that have this truth."""
    groups = []
    for pictures in sets:
        for query, column in zip(pictures.queries, pictures.truth.T, strict=True):
            if (column == truth).any():
                groups.append(scorer(pictures.vectors[column == truth], texts[query]))
    return groups


def figures(
    sets: Sequence[Pictures], texts: dict[str, Floats], scorer: Scorer, cut: float
) -> dict[str, float]:
    """A query is answered if any picture reaches the cut."""
    present = scores_by_truth(sets, texts, scorer, PRESENT)
    absent = scores_by_truth(sets, texts, scorer, ABSENT)
    return {
        "present_queries": len(present),
        "answered": float(np.mean([scores.max() >= cut for scores in present])),
        "absent_queries": len(absent),
        "refused": float(np.mean([scores.max() < cut for scores in absent])),
        "present_pictures_matched": float(np.mean(np.concatenate(present) >= cut)),
        "absent_pictures_matched": float(np.mean(np.concatenate(absent) >= cut)),
    }


def best_cut(sets: Sequence[Pictures], texts: dict[str, Floats], scorer: Scorer) -> float:
    """Returns the cut that refuses four in five of the queries for what is absent."""
    best_scores = [scores.max() for scores in scores_by_truth(sets, texts, scorer, ABSENT)]
    return float(np.quantile(best_scores, _SHARE_TO_REFUSE))


def embed(data: Path) -> tuple[list[Pictures], list[Pictures], dict[str, Floats]]:
    task = EmbedTask(SIGLIP.name)
    tuning, reporting = (
        [pictures for source in sources for pictures in read_source(source, data, task)]
        for sources in (FOR_TUNING, FOR_REPORTING)
    )
    queries = {query for pictures in (*tuning, *reporting) for query in pictures.queries}
    encoder = load_encoder(SIGLIP.name)
    return tuning, reporting, {query: encoder.embed_texts([query])[0] for query in queries}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keep", type=Path, help="A file that keeps the vectors for the next run")
    options = parser.parse_args()

    is_kept = options.keep and options.keep.exists()
    embedded = pickle.loads(options.keep.read_bytes()) if is_kept else embed(options.data)
    if options.keep:
        options.keep.write_bytes(pickle.dumps(embedded))
    tuning, reporting, texts = embedded

    cosine_cut = best_cut(tuning, texts, np.matmul)
    show(
        {
            "lead_of_a_match": best_cut(tuning, texts, lead),
            "cosine_cut": cosine_cut,
            "cosine": figures(reporting, texts, np.matmul, cosine_cut),
            "score": figures(reporting, texts, relevance, LEAST_MATCHING),
            **{each.name: figures([each], texts, relevance, LEAST_MATCHING) for each in reporting},
        }
    )


if __name__ == "__main__":
    main()
