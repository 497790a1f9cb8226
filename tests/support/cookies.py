"""A browser, as its requests look to the hub."""

import httpx

from tests.support.hubs import Refusal


class Browser(httpx.Client):
    def __init__(self, hub, **headers):
        super().__init__(
            base_url=hub.url, headers={"Origin": hub.url} | headers, trust_env=False, verify=False
        )

    def sign_in(self, **proof):
        return self.post("/api/v1/session", json=proof)

    def ask(self, query, **variables):
        answer = self.post("/graphql", json={"query": query, "variables": variables}).json()
        if "errors" in answer:
            raise Refusal(answer["errors"][0])
        return next(iter(answer["data"].values()))

    @property
    def user(self):
        return self.get("/api/v1/session").json()["user"]


def set_password(api, password, user=None, current=None):
    mutation = """mutation($password: String, $user: String, $current: String) {
        setPassword(password: $password, user: $user, current: $current) { hasPassword } }"""
    return api(mutation, password=password, user=user, current=current)["hasPassword"]
