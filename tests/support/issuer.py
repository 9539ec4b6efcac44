"""Stands in for Clerk's Frontend API: a key set, real signed tokens, and its two scripts."""

import json
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from support.processes import serving_http

# The part of Clerk's documented interface that our pages use.
CLERK_JS = """
const isIn = document.cookie.includes("__session=");
const mount = (text) => (node, { forceRedirectUrl }) => node.append(
 Object.assign(document.createElement("button"), {
  textContent: text,
  onclick: () => { document.cookie = "__session=%s; path=/"; location = forceRedirectUrl; },
}));
window.Clerk = {
  load: async ({ ui }) => { if (!ui.ClerkUI) throw Error("no UI"); },
  session: isIn ? { status: "active", getToken: async () => "" } : null,
  addListener() {}, signOut: async () => {},
  mountSignIn: mount("Clerk sign-in"), mountSignUp: mount("Clerk sign-up"),
};"""


class Issuer:
    def __init__(self):
        self.keys, self.origin, self.browser_token = {}, None, ""
        self.rotate()

    def rotate(self):
        self.keys = {f"key{time.time_ns()}": rsa.generate_private_key(65537, 2048)}

    def token(self, email, key=None, **other):
        ((key_id, own),), now = self.keys.items(), int(time.time())
        claims = {
            "iss": self.url,
            "sub": f"user_{email[:3]}",
            "sid": f"sess_{time.time_ns()}",
            "azp": self.origin,
        }
        claims |= {
            "iat": now,
            "nbf": now - 5,
            "exp": now + 600,
            "email": email,
            "email_verified": True,
        }
        given = {name: value for name, value in (claims | other).items() if value is not None}
        return jwt.encode(given, key or own, "RS256", {"kid": key_id})

    def content(self, path):
        if path == "/.well-known/jwks.json":
            export = jwt.algorithms.RSAAlgorithm.to_jwk
            keys = [
                export(v.public_key(), as_dict=True) | {"kid": k, "use": "sig", "alg": "RS256"}
                for k, v in self.keys.items()
            ]
            return json.dumps({"keys": keys})
        return (
            CLERK_JS % self.browser_token
            if "clerk-js@6" in path
            else "window.__internal_ClerkUICtor = class {};"
        )


@contextmanager
def issuing():
    issuer = Issuer()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Access-Control-Allow-Origin", "*")
            self.send_header("Content-Type", "text/javascript")
            self.end_headers()
            self.wfile.write(issuer.content(self.path).encode())

        def log_message(self, *_):
            pass

    with serving_http(Handler) as issuer.url:
        yield issuer
