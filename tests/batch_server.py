"""A loopback server for OpenAI's Batch format, with the faults that a real one can have."""

import json
from itertools import count

from aiohttp import web
from loopback import Server, completion


class BatchServer(Server):
    """`fate(lines)` says how a batch ends: its status, and how many of its lines were done.

    `hook(step)` is called as each request arrives, and "created" once a batch exists. It may return
    a response to give in place of the real one.
    """

    def __init__(self):
        super().__init__()
        self.files, self.batches, self.bought, self._numbers = {}, {}, [], count()
        self.fate = lambda lines: ("completed", len(lines))
        self.hook = lambda step: None

    def routes(self):
        steps = {
            ("POST", "files"): self.upload,
            ("GET", "files"): self.list_files,
            ("GET", "files/{id}/content"): self.download,
            ("DELETE", "files/{id}"): self.delete,
            ("POST", "batches"): self.create,
            ("GET", "batches"): self.list_batches,
            ("GET", "batches/{id}"): self.retrieve,
        }

        def hooked(step):
            async def handle(request):
                self.headers.append(request.headers)
                instead = self.hook(step.__name__)
                return await step(request) if instead is None else instead

            return handle

        own = [web.route(verb, f"/v1/{path}", hooked(step)) for (verb, path), step in steps.items()]
        return [*own, *super().routes()]

    def _file(self, name, lines):
        self.files[key := f"file-{next(self._numbers)}"] = name, lines
        return key

    async def upload(self, request):
        file = (await request.post())["file"]
        return web.json_response(
            {"id": self._file(file.filename, list(map(json.loads, file.file)))}
        )

    async def list_files(self, _):
        files = [{"id": key, "filename": name} for key, (name, _) in self.files.items()]
        return web.json_response({"data": files, "has_more": False})

    async def download(self, request):
        if request.match_info["id"] not in self.files:
            raise web.HTTPNotFound
        return web.Response(
            text="\n".join(map(json.dumps, self.files[request.match_info["id"]][1]))
        )

    async def delete(self, request):
        if not self.files.pop(request.match_info["id"], None):
            raise web.HTTPNotFound
        return web.json_response({"deleted": True})

    def _result(self, line):
        self.bodies.append(line["body"])
        answer = self.answer(line["body"]["messages"][-1]["content"])
        status, body, _ = answer if isinstance(answer, tuple) else (200, completion(answer), {})
        self.bought += [line["custom_id"]] * (status == 200)
        return {"custom_id": line["custom_id"], "response": {"status_code": status, "body": body}}

    async def create(self, request):
        batch = await request.json() | {"id": f"batch-{next(self._numbers)}"}
        lines = self.files[batch["input_file_id"]][1]
        status, done = self.fate(lines)
        if status in ("token_limit_exceeded", "invalid_json"):
            batch |= {"status": "failed", "errors": {"data": [{"code": status, "message": "no"}]}}
        else:
            unfinished = [
                {"custom_id": line["custom_id"], "error": {"code": "batch_expired"}}
                for line in lines[done:]
            ]
            results = self._file("out", [self._result(line) for line in lines[:done]][::-1])
            batch |= {
                "status": status,
                "request_counts": {"completed": done},
                "output_file_id": results,
                "error_file_id": self._file("errors", unfinished),
            }
        self.batches[batch["id"]] = batch
        instead = self.hook("created")
        return (
            web.json_response({"id": batch["id"], "status": "validating"})
            if instead is None
            else instead
        )

    async def list_batches(self, request):
        """As Groq does, it ignores `after` and gives a cursor. Ours are on the second page."""
        if "cursor" in request.query:
            return web.json_response({"data": [{"id": "last"}, *self.batches.values()]})
        return web.json_response({"data": [{"id": "other"}], "paging": {"next_cursor": "2"}})

    async def retrieve(self, request):
        return web.json_response(self.batches[request.match_info["id"]])
