"""A project on a hub, and the real git client."""

import os
import subprocess

from tests.support.hubs import unique


def git(folder, *arguments, check=True, input=None):
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_TERMINAL_PROMPT": "0", "no_proxy": "*"}
    command = ["git", "-c", "user.name=Test", "-c", "user.email=test@weft.invalid", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, input=input)
    assert not check or done.returncode == 0, done.stderr
    return done.stdout.strip() if check else done


def write_files(folder, files):
    for path, content in files.items():
        file = folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())


def commit(folder, files):
    write_files(folder, files)
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "--message", "Change")
    return git(folder, "rev-parse", "HEAD")


class Project:
    def __init__(self, hub, scratch):
        self.hub, self.scratch, self.name = hub, scratch, unique("project")
        self.id = hub.admin.do("CreateProject", name=self.name)["id"]

    @property
    def folder(self):
        return self.hub.home / "repositories" / f"{self.id}.git"

    def url(self, token=None):
        return f"{self.hub.url}/git/{self.name}.git".replace(
            "://", f"://git:{token or self.hub.admin.token}@"
        )

    def clone(self, *options, branch=None):
        folder = self.scratch / unique("clone")
        git(self.scratch, *options, "clone", self.url(), folder)
        if branch:
            git(folder, "checkout", "-B", branch)
        return folder

    def save(self, files, base=None, api=None):
        changes = [{"path": path, "content": content} for path, content in files.items()]
        variables = {"project": self.name, "base": base, "message": "Save", "files": changes}
        return (api or self.hub.admin).do("CommitFiles", **variables)["id"]

    def workflow(self, name, ref=None):
        return self.hub.admin.do("ReadWorkflow", project=self.name, name=name, ref=ref)

    def files(self, ref=None):
        query = "query($name: String!, $ref: String) { project(name: $name) { files(ref: $ref) { path content } } }"
        return {
            file["path"]: file["content"] for file in self.hub.admin(query, name=self.name, ref=ref)["files"]
        }
