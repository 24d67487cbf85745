"""A small Hugging Face on loopback. Each file holds its own name, unless it is given a content."""

import hashlib
from urllib.parse import unquote, urlsplit

from tests.support.servers import Handler, Server


class HubHandler(Handler):
    def do_HEAD(self):
        self.do_GET()


class Hub(Server):
    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = HubHandler
        self.repos = {}  # the files of each
        self.contents = {}  # by repo and file
        self.failing = {}  # the status that a file is answered with
        self.gated = False

    def get(self, handler, query):
        parts = unquote(urlsplit(handler.path).path).strip("/").split("/")
        if parts[:2] == ["api", "models"]:
            files = self.repos.get("/".join(parts[2:4]), [])
            return handler.send(200, [{"type": "file", "path": file, "size": len(file), "oid": "0"} for file in files])

        if parts[2:3] != ["resolve"]:
            return handler.send(404, "")

        repo, revision, file = "/".join(parts[:2]), parts[3], "/".join(parts[4:])
        if self.gated:
            return handler.send(401, "", {"X-Error-Code": "GatedRepo"})
        if file in self.failing or file not in self.repos.get(repo, []):
            return handler.send(self.failing.get(file, 404), "")
        commit = "a" * 40 if revision == "main" else revision
        headers = {"X-Repo-Commit": commit, "ETag": hashlib.sha256(file.encode()).hexdigest()}
        return handler.send(200, self.contents.get((repo, file), file), headers)
