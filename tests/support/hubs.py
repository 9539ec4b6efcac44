"""A local server that replies as Hugging Face's and Kaggle's clients expect."""

import io
import json
import zipfile
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, unquote, urlsplit

from support.processes import serving_http


class Hub:
    """`sets` are files by name, for each dataset. `faults` are statuses to answer with first."""

    def __init__(self):
        self.sets, self.faults, self.ranges, self.keys, self.cut_at = {}, [], [], set(), None
        self.gated, self.fetched = set(), []

    def answer(self, path, query, body):
        page = int(query.get("cursor", [0])[0]) or body.get("page", 1)
        words = query.get("search", [body.get("search", "")])[0].removesuffix(" images")
        found = [name for name in self.sets if words in name]
        one_page = found[page - 1 : page]
        if path == "/api/datasets":
            more = f'<{self.url}{path}?search={words}&cursor={page + 1}>; rel="next"'
            return list(map(self.info, one_page)), {"Link": more} if page < len(found) else {}
        if path.endswith("/tree/main"):
            files = self.sets[path.removeprefix("/api/datasets/").removesuffix("/tree/main")]
            return [
                {"type": "file", "path": k, "size": len(v), "oid": "0"} for k, v in files.items()
            ], {}
        if path.startswith("/api/datasets/"):
            return self.info(path.removeprefix("/api/datasets/")), {}
        if "/resolve/main/" in path:
            name, _, file = path.removeprefix("/datasets/").partition("/resolve/main/")
            self.fetched.append(file)
            return self.sets[name][file], {}
        if path.endswith("/ListDatasets"):
            listed = [
                {"ref": n, "title": n, "licenseName": "CC0", "totalBytes": self.size(n)}
                for n in one_page
            ]
            return {"datasets": listed}, {}
        if path.endswith("/DownloadDataset"):
            return b"", {
                "Location": f"{self.url}/storage/{body['ownerSlug']}/{body['datasetSlug']}"
            }
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for file, data in self.sets[path.removeprefix("/storage/")].items():
                archive.writestr(zipfile.ZipInfo(file), data)
        return packed.getvalue(), {}

    def info(self, name):
        gated = "auto" if name in self.gated else False
        return {
            "id": name,
            "tags": ["license:cc-by-4.0"],
            "mainSize": self.size(name),
            "gated": gated,
        }

    def size(self, name):
        return sum(map(len, self.sets[name].values()))


@contextmanager
def serving_hub():
    hub = Hub()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
            hub.keys.add(self.headers["Authorization"])
            if hub.faults:
                return self.reply(
                    hub.faults.pop(0),
                    {"error": f"no, {self.headers['Authorization']}"},
                    {"Retry-After": "0"},
                )
            address = urlsplit(self.path)
            if address.path.endswith("/auth-check"):
                return self.reply(403, {"error": "Gated"}, {"X-Error-Code": "GatedRepo"})
            content, headers = hub.answer(unquote(address.path), parse_qs(address.query), body)
            if start := int((self.headers["Range"] or "bytes=0-")[6:-1]):
                hub.ranges.append(start)
                return self.reply(206, content[start:], headers)
            return self.reply(302 if "Location" in headers else 200, content, headers)

        do_POST = do_GET

        def reply(self, status, content, headers):
            is_file = isinstance(content, bytes)
            data = content if is_file else json.dumps(content).encode()
            self.send_response(status)
            kind = "application/octet-stream" if is_file else "application/json"
            for name, value in (
                headers | {"Content-Length": len(data), "Content-Type": kind, "ETag": '"1"'}
            ).items():
                self.send_header(name, value)
            self.end_headers()
            with suppress(ConnectionError):  # Kaggle's client opens a download, and we close it.
                self.wfile.write(data[: hub.cut_at] if is_file and status == 200 else data)

        def log_message(self, *_):
            pass

    with serving_http(Handler) as hub.url:
        yield hub
