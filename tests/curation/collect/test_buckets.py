"""What Amazon's S3 does and SeaweedFS does not, on a server that follows S3's API reference."""

import ssl
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

import pytest

from agenticvision.curation.collect.s3 import Bucket
from agenticvision.curation.collect.source import SourceError
from support.processes import run, serving_http

REGION = "eu-west-2"
OBJECTS = {"a.png": b"first", "frozen.png": b"second", "z.png": b"third"}


class S3(BaseHTTPRequestHandler):
    asked_for_keys = False

    def do_GET(self):
        key = urlsplit(self.path).path.removeprefix("/sea").lstrip("/")
        if f"/{REGION}/" not in self.headers.get("Authorization", f"/{REGION}/"):
            return self.fail(400, "AuthorizationHeaderMalformed", f"<Region>{REGION}</Region>")
        if key == "frozen.png" and self.command == "GET":
            return self.fail(403, "InvalidObjectState")
        if key:
            return self.reply(200, OBJECTS[key])

        entries = "".join(
            f"<Contents><Key>{key}</Key><Size>{len(data)}</Size></Contents>"
            for key, data in OBJECTS.items()
        )
        return self.reply(200, f"<ListBucketResult>{entries}</ListBucketResult>".encode())

    do_HEAD = do_GET

    def do_PUT(self):
        """The first call to an instance's metadata service."""
        S3.asked_for_keys = True
        self.reply(400, b"")

    def fail(self, status, code, more=""):
        self.reply(status, f"<Error><Code>{code}</Code>{more}</Error>".encode())

    def reply(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.send_header("x-amz-bucket-region", REGION)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def bucket(name, tmp_path, monkeypatch):
    monkeypatch.setattr(S3, "asked_for_keys", False)
    for variable in ("AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE"):
        monkeypatch.setenv(variable, str(tmp_path / "none"))
    with serving_http(S3) as url:
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        monkeypatch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", url)
        yield Bucket("s3://sea")


@pytest.mark.slow
def test_another_region_and_an_archived_object(bucket, tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "me")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "s3cret")
    (candidate,) = bucket.search("")
    fetched = bucket.fetch(candidate, folder := tmp_path / "sea", "", 10)

    saved = {path.name: path.read_bytes() for path in folder.iterdir()}
    assert saved == {"a.png": b"first", "z.png": b"third"}
    assert [problem.path for problem in fetched.problems] == ["s3://sea/frozen.png"]


def test_a_private_authority_is_trusted_through_aws_ca_bundle(bucket, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    run(
        *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=sea"),
        *("-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate),
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)

    class SecureS3(S3):
        def __init__(self, connection, *others):
            with suppress(OSError), tls.wrap_socket(connection, server_side=True) as secure:
                super().__init__(secure, *others)

    monkeypatch.delenv("AWS_CA_BUNDLE", raising=False)
    with serving_http(SecureS3) as url:
        monkeypatch.setenv("AWS_ENDPOINT_URL", url.replace("http", "https"))
        monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
        with pytest.raises(SourceError, match="SSL validation failed"):
            list(bucket.search(""))

        monkeypatch.setenv("AWS_CA_BUNDLE", str(certificate))
        (candidate,) = bucket.search("")
        bucket.fetch(candidate, tmp_path / "sea", "", 10)
    assert (tmp_path / "sea" / "a.png").read_bytes() == b"first"


def test_the_instance_is_asked_for_keys_only_by_choice(bucket, monkeypatch):
    monkeypatch.delenv("AWS_EC2_METADATA_DISABLED")
    assert list(bucket.search("")) and not S3.asked_for_keys

    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "false")
    assert list(bucket.search("")) and S3.asked_for_keys
