"""Servers that speak OpenAI's chat completions: a scripted one, and a real one."""

import json
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from support.processes import free_port, serving_http, wait_for_port


def completion(text):
    choice = {
        "index": 0,
        "finish_reason": "stop",
        "message": {"role": "assistant", "content": text},
    }
    return 200, {
        "id": "1",
        "object": "chat.completion",
        "created": 0,
        "model": "m",
        "choices": [choice],
    }


def failure(status, message):
    return status, {"error": {"message": message, "type": "error", "param": None, "code": None}}


@contextmanager
def scripted(answer):
    """`answer` takes a question and the request's headers, and returns a status and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            question = request["messages"][-1]["content"]
            if isinstance(question, list) and question[0]["type"] == "image_url":
                picture, text = question
                assert picture["image_url"]["url"].startswith("data:image/jpeg;base64,")
                question = text["text"]
            else:
                assert request["response_format"]["type"] == "json_schema"
            status, body = answer(question, self.headers)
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
