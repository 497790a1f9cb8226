"""Runs scripts in this process, as `weft script` does."""

from hub.client import Client
from hub.script.context import Context
from hub.script.interpreter import Interpreter
from hub.script.remote_engine import RemoteEngine


class Scripts:
    """Like a shell: what one script sets up, the next one has."""

    def __init__(self, api, fabric, **parameters):
        self.said, client = [], Client(api.hub.url, api.token)
        engine = RemoteEngine(client, fabric.name, self.say, parameters)
        self.context = Context(client, fabric.name, engine, self.say, parameters)
        self._interpreter, self.on_saying = Interpreter(self.context), lambda line: None

    def say(self, line):
        self.said.append(line)
        self.on_saying(line)

    def __call__(self, text):
        """The last rows, each as a dict."""
        records = None
        for result in self._interpreter.run("s", text):
            records = [
                dict(zip((c["name"] for c in result.columns), row, strict=True)) for row in result.rows
            ]
        return records

    def column(self, text, name="name"):
        return [record[name] for record in self(text)]
