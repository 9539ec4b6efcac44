"""How long a language model's prompt is, and whether it describes the steps that are needed.

    python -m benchmarks.prompts [REQUESTS]

Tokens are counted by SmolLM2's tokenizer, whose small vocabulary needs more than most.
"""

import argparse
from pathlib import Path
from statistics import median

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from agenticvision.assistant.planning.llm_planner import plan_form
from agenticvision.assistant.planning.llm_prompt import as_json, estimate_tokens, prompt_for
from agenticvision.assistant.plans import Situation
from agenticvision.assistant.selection.inventory import Inventory
from agenticvision.core.llm import schema_of
from benchmarks.common import show
from benchmarks.planning import REQUESTS, read_requests
from benchmarks.scope_world import BATCHES, CAMERAS, CLASSES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("requests", type=Path, nargs="?", default=REQUESTS)
    requests = [each for each in read_requests(parser.parse_args().requests) if each.steps]

    path = hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", "tokenizer.json")
    tokenizer = Tokenizer.from_file(path)
    schema = schema_of(plan_form())
    classes, cameras, batches = (sorted(set(names)) for names in (CLASSES, CAMERAS, BATCHES))
    situation = Situation(inventory=Inventory(classes=classes, cameras=cameras, batches=batches))

    tokens, estimates, offered, missed = [], [], [], []
    for request in requests:
        prompt = prompt_for(request.request, situation, schema, feedback={}, chosen=[])
        text = prompt.instructions + prompt.message + as_json(schema)
        tokens.append(len(tokenizer.encode(text)))
        estimates.append(estimate_tokens(text))
        offered.append(len(prompt.described))
        if any(set(choices.split("|")).isdisjoint(prompt.described) for choices in request.steps):
            missed.append(request.request)

    show(
        {
            "median_tokens_with_schema": median(tokens),
            "most_tokens_with_schema": max(tokens),
            "tokens_of_schema": len(tokenizer.encode(as_json(schema))),
            "median_estimate": median(estimates),
            "median_steps_described": median(offered),
            "all_needed_steps_described": f"{len(requests) - len(missed)} of {len(requests)}",
            "missed": missed,
        }
    )


if __name__ == "__main__":
    main()
