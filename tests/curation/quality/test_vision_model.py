import time
from contextlib import ExitStack

import pytest

import agenticvision as agv
from support.chat_server import OUT_OF_QUOTA, completion, failure, scripted, smolvlm
from support.processes import free_port

pytestmark = pytest.mark.slow


@pytest.fixture
def serve(monkeypatch):
    with ExitStack() as servers:

        def serve(answer):
            monkeypatch.setenv("AGV_LLM_URL", servers.enter_context(scripted(answer)))
            monkeypatch.setenv("AGV_VISION_MODEL", "seer")

        yield serve


def ask_about_haze(samples):
    return agv.tag_degradations(samples, kinds=["haze"], perceiver="vlm")


def test_the_model_can_be_the_perceiver_and_restore_follows_it(dataset, serve):
    serve(
        lambda question, _: completion(
            "Strong. Fog hides the shore." if "haze" in question else "No."
        )
    )
    dataset.delete_samples(dataset.skip(1))
    agv.tag_degradations(dataset, perceiver="vlm")
    agv.restore(dataset)
    sample = dataset.first()
    assert (sample.severity_haze, sample.severity_rain) == (3, 0)
    assert "haze: Strong. Fog hides the shore." in sample.vlm_opinions.reasons
    assert sample.restoration.story.startswith("Found haze (high)")
    agv.tag_degradations(dataset, perceiver="network")
    assert sample.severity_haze < 2


@pytest.mark.parametrize(
    ("reply", "severity"),
    [
        ("no", 0),
        ("**Slight** mist", 1),
        ("Yes.", 2),
        ("Foggy.", 2),
        ("Yes, strongly.", 3),
        ("Answer: extreme", 4),
        ("Strong sunlight, no haze.", 0),
        ("There is no haze.", 0),
        ("Yes, there is slight haze.", 1),
        ("Moderate, the fog does not hide much.", 2),
    ],
)
def test_replies_as_models_really_word_them(dataset, serve, reply, severity):
    serve(lambda *_: completion(reply))
    ask_about_haze(dataset.limit(1))
    assert dataset.first().severity_haze == severity


def test_a_second_opinion_is_asked_only_where_the_network_is_unsure(dataset, serve):
    asked = []
    serve(lambda question, _: asked.append(question) or completion("No, it is a white sky."))
    agv.tag_degradations(dataset, kinds=["haze"])
    borderline = dataset.values("degradation_levels.haze")[1] - 0.05
    agv.tag_degradations(dataset, ["haze"], {"haze": borderline}, perceiver="second_opinion")
    assert len(asked) == 1
    assert dataset.values("vlm_opinions.reasons") == ["", "haze: No, it is a white sky.", ""]
    assert dataset.values("severity_haze")[1] == 0


def test_trying_the_model_on_a_few_images_sends_no_others(dataset, serve):
    asked = []
    serve(lambda question, _: asked.append(question) or completion("No"))
    ask_about_haze(dataset.limit(1))
    agv.tag_degradations(dataset)
    assert len(asked) == 1


def test_a_rate_limit_is_waited_out(dataset, serve):
    replies = [
        failure(429, "Rate limit reached"),
        failure(429, "Rate limit reached"),
        completion("Yes"),
    ]
    serve(lambda *_: replies.pop(0))
    assert ask_about_haze(dataset.limit(1)).skipped == []


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (failure(429, "Rate limit reached"), "still rate-limited"),
        (failure(500, "Out of memory"), "Out of memory"),
        (completion("I see a lovely lake with no boats."), "gives no severity"),
        (completion(None), "gives no severity"),
        ((200, {"choices": []}), "not a chat completion"),
        ((200, b"<html>"), "not a chat completion"),
    ],
)
def test_a_bad_reply_costs_one_image_until_the_next_run(dataset, serve, reply, reason):
    serve(lambda *_: reply)
    (skipped,) = ask_about_haze(dataset.limit(1)).skipped
    assert reason in skipped.reason
    assert dataset.first().severity_haze is None
    serve(lambda *_: completion("No"))
    assert ask_about_haze(dataset.limit(1)).processed == 1


def test_an_exhausted_quota_stops_the_run(dataset, serve):
    asked = []
    serve(lambda question, _: asked.append(question) or OUT_OF_QUOTA)
    with pytest.raises(agv.AgenticVisionError, match="is used up"):
        ask_about_haze(dataset)
    assert len(asked) <= len(dataset)  # Those that were under way at once, and none of them twice.


def test_a_slow_server_times_out(dataset, serve, monkeypatch):
    monkeypatch.setenv("AGV_LLM_TIMEOUT", "0.05")
    serve(lambda *_: time.sleep(0.5) or completion("No"))
    assert "did not answer" in ask_about_haze(dataset.limit(1)).skipped[0].reason


def test_a_wrong_set_up_stops_the_run_and_no_key_leaks(dataset, serve, monkeypatch):
    keys = []
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai-only")
    serve(lambda _, headers: keys.append(headers["Authorization"]) or failure(404, "No such model"))
    with pytest.raises(agv.AgenticVisionError, match="has no model seer"):
        ask_about_haze(dataset)
    assert set(keys) == {"Bearer none"}

    monkeypatch.setenv("AGV_LLM_API_KEY", "sk-secret")
    serve(lambda _, headers: failure(401, f"Incorrect key: {headers['Authorization']}"))
    with pytest.raises(agv.AgenticVisionError, match="refused the key") as error:
        ask_about_haze(dataset)
    assert "sk-secret" not in f"{error.value} {agv.runs(dataset)} {dataset.info}"

    monkeypatch.setenv("AGV_LLM_URL", f"http://127.0.0.1:{free_port()}/v1")
    with pytest.raises(agv.AgenticVisionError, match="Nothing answers"):
        ask_about_haze(dataset.limit(1))


def test_smolvlm_on_a_real_server(dataset, tmp_path, monkeypatch):
    with smolvlm(tmp_path / "smolvlm") as (url, model):
        monkeypatch.setenv("AGV_LLM_URL", url)
        monkeypatch.setenv("AGV_VISION_MODEL", model)
        monkeypatch.setenv("AGV_LLM_TIMEOUT", "300")
        assert ask_about_haze(dataset.limit(2)).skipped == []
    # The model is too small to be trusted on the clean photo; its word must be taken all the same.
    for sample in dataset.limit(2):
        (opinion,) = sample.vlm_opinions.opinions
        assert sample.severity_haze == opinion["severity"]
        assert sample.vlm_opinions.reasons == f"haze: {opinion['reason']}"
    assert dataset.values("severity_haze")[1] >= 2
