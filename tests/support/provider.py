"""A real OpenID Connect provider on loopback: oidc-provider-mock, which is Authlib's server."""

import json
import re
import threading
from contextlib import contextmanager

import flask
import httpx
import oidc_provider_mock
import pytest
from authlib.jose import RSAKey
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from werkzeug.serving import make_server

from tests.support.access import put
from tests.support.hubs import unique


class Provider:
    """`tampering` maps a path to a function, which changes the JSON that the path answers with."""

    def __init__(self, hub):
        self.hub, self.tampering, self.asked, self._challenges = hub, {}, [], {}
        app = oidc_provider_mock.app(require_client_registration=True, require_nonce=True)
        app.before_request(self._require_verifier)
        app.after_request(self._finish)
        self._server = make_server("127.0.0.1", 0, app, threaded=True)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.http = httpx.Client(base_url=self.url, trust_env=False)

    @contextmanager
    def serving_the_hub(self):
        threading.Thread(target=self._server.serve_forever, args=[0.05]).start()
        allowed = (self.hub.admin("{ hub { outbound { allowed } } }")["outbound"] or {}).get("allowed", [])
        try:
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
                callback = f"{self.hub.url}/sso/callback"
                self.client = self.http.post("/oauth2/clients", json={"redirect_uris": [callback]}).json()
                self.secret_name = unique("secret")
                self.set_secret(self.client["client_secret"])
                put(self.hub.admin, "hub", "outbound", {"allowed": [*allowed, self.url]})
                self.configure()
                yield self
            self.hub.admin('mutation { removeAspect(entity: "hub", name: "singleSignOn") { version } }')
            put(self.hub.admin, "hub", "outbound", {"allowed": allowed})
        finally:
            self._server.shutdown()
            self._server.server_close()

    def set_secret(self, value):
        mutation = "mutation($input: SetSecretInput!) { setSecret(input: $input) { id } }"
        self.hub.admin(mutation, input={"name": self.secret_name, "value": value})

    def configure(self, **settings):
        own = {"clientId": self.client["client_id"], "clientSecret": f"secret:{self.secret_name}"}
        put(self.hub.admin, "hub", "singleSignOn", {"issuer": self.url} | own | settings)

    def person(self, subject=None, **claims):
        subject = subject or unique("subject")
        self.http.put(f"/users/{subject}", json=claims).raise_for_status()
        return subject

    def authorize(self, url, **form):
        """The query that it sends the browser back with."""
        return dict(httpx.URL(self.http.post(url, data=form).headers["Location"]).params)

    def rotate_key(self):
        self.storage.jwk = RSAKey.generate_key(is_private=True)

    def _require_verifier(self):
        """The mock leaves PKCE out."""
        request = flask.request
        self.storage = flask.g.oidc_provider_mock_storage
        self.asked.append(request.path)
        if request.path == "/oauth2/token":
            proof = ("S256", create_s256_code_challenge(request.form["code_verifier"]))
            if proof != self._challenges.get(request.form["code"]):
                return {"error": "invalid_grant"}, 400
        return None

    def _finish(self, response):
        request = flask.request
        if code := httpx.URL(response.headers.get("Location", "")).params.get("code"):
            self._challenges[code] = request.args["code_challenge_method"], request.args["code_challenge"]
        if tamper := self.tampering.get(request.path):
            response.set_data(json.dumps(tamper(response.json)))
        if response.mimetype == "text/html":  # Its style sheet is on the internet.
            response.set_data(
                re.sub(r"<link\b[^>]*>", '<link rel="icon" href="data:,">', response.get_data(True))
            )
        return response
