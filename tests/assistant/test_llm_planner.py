"""What a language model is sent, and what becomes of its plans."""

import json
from contextlib import ExitStack

import pytest

import agenticvision as agv
from agenticvision.assistant.actions import actions
from agenticvision.assistant.planning.llm_conditions import Condition, conditions_of, scope_of
from agenticvision.assistant.planning.llm_planner import plan_form
from agenticvision.assistant.planning.llm_prompt import CONTEXT, as_json, prompt_for
from agenticvision.assistant.plans import McpTool, Situation, UnfitError
from agenticvision.assistant.selection.inventory import Inventory
from agenticvision.core.llm import MOST_TOKENS_IN_A_FORM, schema_of
from support.chat_server import completion, scripted
from support.street_set import street_set


def conditions(text):
    parts = [each.split(" ", 2) for each in text.split("; ") if each]
    return [Condition(key=key, op=op, value=value) for key, op, value in parts]


@pytest.mark.parametrize(
    ("text", "scope"),
    [
        ("camera = a|b; split != test", {"camera": ["a", "b"], "but_not": [{"splits": "test"}]}),
        ("first = 5; batch = x", {"batch": "x", "first": 5}),
        ("has_class = a; has_class = b", {"having": [{"classes": "a"}, {"classes": "b"}]}),
        ("box_count > 3", {"having": {"count": {"above": 3}}}),
        ("date = 2026-03-02", {"taken": {"since": "2026-03-02", "before": "2026-03-03"}}),
        ("date > 2026-03-02", {"taken": {"since": "2026-03-03"}}),
        ("time >= 22:00; time < 6:00", {"hours": {"since": "22:00", "before": "06:00"}}),
        (
            "box_class != car; box_side > 5; box_side < 9",
            {"boxes": {"but_not": [{"classes": "car"}], "side": {"above": 5, "below": 9}}},
        ),
    ],
)
def test_conditions_become_a_scope_which_a_model_can_repeat(text, scope):
    wanted = agv.Scope(**scope)
    assert scope_of(conditions(text), takes_boxes=True) == wanted
    assert scope_of(conditions_of(wanted), takes_boxes=True) == wanted


def test_a_step_that_takes_no_boxes_gets_the_images_that_have_them():
    scope = scope_of(conditions("box_class = car; box_side < 9"), takes_boxes=False)
    assert scope == agv.Scope(having={"classes": "car", "side": {"below": 9}})


@pytest.mark.parametrize(
    "text",
    [
        "camera < a",
        "camera = ",
        "split = holdout",
        "first = 0",
        "date = soon",
        "scope = [1]",
        "first = 1; last = 1",
        "box_class = a; box_class = b",
    ],
)
def test_a_senseless_condition_is_never_dropped(text):
    with pytest.raises(UnfitError):
        scope_of(conditions(text), takes_boxes=True)


@pytest.mark.slow
@pytest.mark.parametrize("word", ["heavy_lorry_0042", "渡輪船"])
def test_a_large_project_and_a_long_talk_fit_a_small_context(word):
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    path = hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", "tokenizer.json")
    names = [f"{word}{number}" for number in range(500)]
    tool = {"server": "s", "description": "Looks things up. " * 20, "input_schema": {}}
    situation = Situation(
        inventory=Inventory(classes=names, cameras=names, batches=names, tags=names),
        history=[("describe it", " ".join(names))] * 30,
        tools=[McpTool(name=name, **tool) for name in names[:50]],
    )
    request = f"train on {names[-1]}" + ", and then export it as YOLO" * 68
    schema = schema_of(plan_form())

    prompt = prompt_for(request, situation, schema, feedback={}, chosen=[])
    tokens = Tokenizer.from_file(path).encode(
        prompt.instructions + prompt.message + as_json(schema)
    )
    assert len(tokens) + MOST_TOKENS_IN_A_FORM <= CONTEXT
    assert names[-1] in json.loads(prompt.message)["data"]["classes"]


def reply(action, only="", question=None):
    step = {"action": action, "params": [], "only": [dict(each) for each in conditions(only)]}
    plan = {"mode": "specified", "steps": [step], "reasoning": "", "question": question}
    return completion(json.dumps(plan), thought="Let me see. " * 400)


@pytest.fixture
def serve(monkeypatch):
    """Has a reasoning model give these replies, and returns the prompts that it answered."""
    with ExitStack() as servers:

        def serve(*replies):
            requests, prompts = [], []

            def answer(question, _):
                prompts.append((requests[-1]["messages"][0]["content"], json.loads(question)))
                return replies[len(prompts) - 1]

            url = servers.enter_context(scripted(answer, "openai_reasoning", requests))
            monkeypatch.setenv("AGV_LLM_URL", url)
            monkeypatch.setenv("AGV_LLM_MODEL", "scripted")
            return prompts

        yield serve


@pytest.mark.slow
def test_words_that_a_model_drops_are_fed_back_once_and_then_asked(serve, name, tmp_path):
    streets = street_set(name, tmp_path)
    request = "remove the person boxes from batch vendorB"
    too_wide = reply("remove_labels", "box_class = person")

    prompts = serve(too_wide, reply("remove_labels", "box_class = person; batch = vendorB"))
    (step,) = agv.plan(request, streets).steps
    assert step.where == agv.Scope(batch="vendorB", boxes={"classes": "person"})
    assert "vendorB" in prompts[0][1]["data"]["batches"]
    assert "vendorB" in prompts[1][1]["advice"]

    serve(too_wide, too_wide)
    plan = agv.plan(request, streets)
    assert not plan.steps and "vendorB" in plan.question

    serve(reply("remove_labels", "box_class = person", question="Which vendor?"))
    plan = agv.plan(request, streets)
    assert (plan.steps, plan.question) == ([], "Which vendor?")


@pytest.mark.slow
def test_a_step_that_was_only_named_is_described_when_the_model_picks_it(serve, name):
    prompts = serve(*[reply("fid", question="Against which images?")] * 2)
    agv.plan("rename van to truck")
    first, second = (instructions for instructions, _ in prompts)
    assert first.count("\n- ") < len(actions()) / 3
    assert "\n- fid(" not in first and "\n- fid(" in second
