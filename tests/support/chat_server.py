"""Servers that speak OpenAI's chat completions: a scripted one, and real ones.

The scripted one behaves as one of these services:

- `openai`: OpenAI's plain models, by its API reference and its guide to structured outputs.
- `openai_reasoning`: its reasoning models, which refuse `max_tokens` and a temperature, and whose
  unseen thoughts count against the limit.
- `ollama`: by `openai/openai.go`. It reads only `max_tokens`, gives thoughts as `reasoning`, and
  silently cuts a prompt that is longer than its default context.
- `llama.cpp`: it gives thoughts as `reasoning_content`, and refuses such a prompt.
- `inline`: one that leaves thoughts in the text, as llama.cpp does with `--reasoning-format none`.
- `prefilled`: the same, where the chat template has written the opening tag.
"""

import json
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from support.processes import free_port, serving_http, wait_for_port

SERVICES = ("openai", "openai_reasoning", "ollama", "llama.cpp", "inline", "prefilled")
LOCAL_CONTEXT = 4096
CHARACTERS_PER_TOKEN = 3


def completion(text, thought="", finish_reason="stop", refusal=None):
    """What the model would say, given tokens enough. The service decides where `thought` goes."""
    message = {"role": "assistant", "content": text, "refusal": refusal, "thought": thought}
    return 200, {
        "id": "1",
        "object": "chat.completion",
        "created": 0,
        "model": "m",
        "choices": [{"index": 0, "finish_reason": finish_reason, "message": message}],
    }


def failure(status, message, code=None, param=None):
    return status, {"error": {"message": message, "type": code, "param": param, "code": code}}


OUT_OF_QUOTA = failure(429, "You exceeded your current quota.", "insufficient_quota")


@contextmanager
def scripted(answer, service="openai", requests=None):
    """`answer` takes a question and the request's headers, and returns a status and a body.

    Each request's body is added to `requests`, if that is given.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if requests is not None:
                requests.append(request)

            status, body = _rejection(request, service) or answer(_question(request), self.headers)
            if isinstance(body, dict) and body.get("choices"):
                body = body | {"choices": [_as_served(body["choices"][0], request, service)]}

            with suppress(ConnectionError):  # The client may have timed out.
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("retry-after-ms", "1")
                self.end_headers()
                self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with serving_http(Handler) as url:
        yield f"{url}/v1"


def _question(request):
    question = request["messages"][-1]["content"]
    if isinstance(question, list) and question[0]["type"] == "image_url":
        picture, text = question
        assert picture["image_url"]["url"].startswith("data:image/jpeg;base64,")
        return text["text"]
    assert request["response_format"]["type"] == "json_schema"
    return question


def _rejection(request, service):
    if service == "openai_reasoning":
        if "max_tokens" in request:
            message = (
                "Unsupported parameter: 'max_tokens' is not supported with this model. "
                "Use 'max_completion_tokens' instead."
            )
            return failure(400, message, "unsupported_parameter", "max_tokens")
        if request.get("temperature", 1) != 1:
            message = "Unsupported value: 'temperature' does not support 0 with this model."
            return failure(400, message, "unsupported_value", "temperature")

    if service.startswith("openai"):
        if {"max_tokens", "max_completion_tokens"} <= request.keys():
            return failure(400, "Setting both limits at the same time is not supported.")
        if not _is_strict(request.get("response_format")):
            return failure(400, "Invalid schema for response_format.", param="response_format")

    texts = [message["content"] for message in request["messages"]]
    length = sum(len(text) for text in texts if isinstance(text, str))
    is_too_long = length > LOCAL_CONTEXT * CHARACTERS_PER_TOKEN
    if is_too_long and service == "llama.cpp":
        message = "request exceeds the available context size, try increasing it"
        return failure(400, message, "exceed_context_size_error")
    if is_too_long and service == "ollama":
        return completion("I have lost the start of the prompt.")
    return None


def _is_strict(schema):
    """Each object must require all of its properties, and allow no others."""
    if isinstance(schema, list):
        return all(map(_is_strict, schema))
    if not isinstance(schema, dict):
        return True
    if schema.get("type") == "object":
        requires_all = set(schema.get("required", ())) == set(schema.get("properties", ()))
        if not requires_all or schema.get("additionalProperties") is not False:
            return False
    return all(map(_is_strict, schema.values()))


def _as_served(choice, request, service):
    """Cuts the reply at the limit, of which the thoughts use their share first."""
    message = dict(choice["message"])
    thought = message.pop("thought")
    text = message["content"]
    if thought and service in ("inline", "prefilled"):
        opening = "<think>\n" if service == "inline" else ""
        text = f"{opening}{thought}\n</think>\n\n{text}"
        thought = ""

    limit = request.get("max_tokens")
    if service != "ollama":
        limit = request.get("max_completion_tokens", limit)
    assert limit, "Nothing limits the length of the reply."

    room = limit * CHARACTERS_PER_TOKEN
    is_cut = len(thought) + len(text or "") > room
    message["content"] = text and text[: max(room - len(thought), 0)]
    if thought and service in ("ollama", "llama.cpp"):
        message["reasoning" if service == "ollama" else "reasoning_content"] = thought[:room]
    return choice | {"message": message} | ({"finish_reason": "length"} if is_cut else {})


@contextmanager
def smolvlm(folder):
    """SmolVLM under `transformers serve`. Yields the address and the model's name."""
    from huggingface_hub import snapshot_download

    files = ["*.json", "*.txt", "model.safetensors"]
    shutil.copytree(
        snapshot_download("HuggingFaceTB/SmolVLM-256M-Instruct", allow_patterns=files), folder
    )
    # By default each image becomes 17 tiles, which takes a CPU a minute.
    config = folder / "preprocessor_config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"do_image_splitting": False}))
    with served_model(str(folder)) as served:
        yield served


@contextmanager
def served_model(name):
    port = free_port()
    program = Path(sys.executable).with_name("transformers")
    options = ["--host", "127.0.0.1", "--port", str(port), "--dtype", "float32"]
    with subprocess.Popen([program, "serve", name, *options]) as server:
        try:
            wait_for_port(port, server)
            yield f"http://127.0.0.1:{port}/v1", name
        finally:
            server.kill()
