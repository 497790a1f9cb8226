"""`weft shell`, on a real terminal."""

import os
import pty
import select
import stat
import subprocess
import termios

import pytest

from hub.cli.shell import PrivateHistory
from tests.support.hive import Fabric
from tests.support.hubs import unique, wait_for


class Terminal:
    def __init__(self, hub, fabric, home):
        self._end, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (50, 200))
        own = {"WEFT_HOME": str(home), "WEFT_URL": hub.url, "WEFT_TOKEN": hub.admin.token}
        self.process = subprocess.Popen(
            [*hub.command, "shell", "--fabric", fabric.name],
            env=hub.environment | own | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"},
            preexec_fn=lambda: os.login_tty(theirs),
        )
        self._theirs, self._unread, self.shown = theirs, "", ""

    def type(self, keys, *expected):
        os.write(self._end, keys.encode())
        for text in expected:
            wait_for(lambda text=text: text in self._read())
            self._unread = self._unread.partition(text)[2]

    def _read(self):
        while select.select([self._end], [], [], 0)[0]:
            piece = os.read(self._end, 2**16).decode(errors="replace")
            self._unread, self.shown = self._unread + piece, self.shown + piece
        return self._unread

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._end)
        os.close(self._theirs)


def test_a_conversation_outlasts_errors_and_ctrl_c(hub, project, tmp_path):
    fabric, secret = Fabric(hub), unique("secret")
    prompt, terminal = f"{fabric.name}:default", Terminal(hub, fabric, tmp_path / "home")
    try:
        terminal.type("", prompt)
        terminal.type("lsit jobs;\r", "Did you mean 'list'?", prompt)
        terminal.type("use proj\t", "ect")
        terminal.type(f" {project.name};\r", f"{prompt} {project.name}>")
        terminal.type('create job {"name":\r"typed"};\r', "Create the job typed", prompt)
        terminal.type(
            'alter job typed add sql task {"name": "t"} with script """\rselect 1;\r""";\r',
            "Add the task",
            prompt,
        )
        terminal.type("drop job typed\x03", "Cancelled.", prompt)
        terminal.type("exec job ty\t", "ped")
        terminal.type(";\r", "Started run")
        terminal.type("\x03", "Cancelled run", prompt)
        terminal.type(f"create secret {secret} from prompt;\r", "Value of")
        terminal.type("hunter2\r", "Set the secret", prompt)
        terminal.type('create data source {"password": "hunter3"};\r', "a script holds no password", prompt)
        terminal.type("execution history of job typed;\r", "CANCELLED", prompt)
        terminal.type("\x1b[A\r", "CANCELLED", prompt)
        terminal.type("help grant\r", "to (user USER", prompt)
        terminal.type("\x04")
        assert terminal.process.wait(60) == 0
    finally:
        terminal.close()
    history = tmp_path / "home/shell_history"
    assert stat.S_IMODE(history.stat().st_mode) == 0o600
    assert "from prompt" in history.read_text()
    assert "hunter" not in history.read_text()
    assert "hunter2" not in terminal.shown


@pytest.mark.parametrize(
    ("text", "is_kept"),
    [
        ('create data source {"name": "a", "secret": "crm_password"};', True),
        ("create secret crm_password from env CRM_PASSWORD;", True),
        ("select key, token from t;", True),
        ('create secret a from "hunter2";', False),
        ('save url "https://ann:hunter2@h/a" as table t;', False),
        ('save url "https://h/a?sig=hunter2" as table t;', False),
        ("create temp view v using jdbc options (password 'hunter2');", False),
        ('create data source {"url": "jdbc:sqlserver://h;PWD=hunter2"};', False),
        ('create data source {"secretKey": "hunter2"};', False),
        ("list jobs; SET fs.s3a.secret.key = hunter2;", False),
        ('create notification subscription {"channel": {"channelType": "Webhook"}} for job j;', False),
    ],
)
def test_what_may_hold_a_secret_is_not_written_down(tmp_path, text, is_kept):
    PrivateHistory(tmp_path / "history").store_string(text)
    assert list(PrivateHistory(tmp_path / "history").load_history_strings()) == [text] * is_kept
