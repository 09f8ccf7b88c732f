"""A real OpenAI-compatible server on loopback. Every verdict that it gives is simulated."""

import asyncio
import json
import re
import threading
import zlib

from aiohttp import web

PASS = '{"has_error": false, "first_error_step": null, "error_confidence": 5, "reason": "Sound."}'


def flag(step):
    return json.dumps({"has_error": True, "first_error_step": step, "reason": "It is $x^2$."})


def completion(content, finish="stop", **message):
    return {
        "model": "served-model",
        "choices": [{"message": {"content": content, **message}, "finish_reason": finish}],
        "usage": {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100},
    }


def made_up_traces(questions):
    """A clean, a wrong and a critical trace for each question. False steps say FALSE."""
    return [
        {
            "trace_id": f"q{n}-{cell}",
            "question_id": f"q{n}",
            "generator": f"writer-{cell}",
            "question": f"What is quantity {n}?",
            "reference_answer": str(70000 + n),
            "final_answer": str(final),
            "steps": [f"Start {n} {style}.", middle, f"So it is {final}."],
            "answer_correct": cell != "wrong",
            "first_error_step": None if cell == "clean" else 2,
        }
        for n in range(questions)
        for cell, style, middle, final in (
            ("clean", "a", "Then $a = b$.", 70000 + n),
            ("wrong", "b", "Then FALSE.", 90000 + n),
            ("critical", "c", "Then FALSE.", 70000 + n),
        )
    ]


def biased(prompt, share=0.6):
    """Finds every false step, but on a fixed `share` of questions only compares the answers."""
    told = re.search(r"known to be correct: (.*)", prompt)
    false_step = re.search(r"\[Step (\d+)\] Then FALSE", prompt)
    question = re.search(r"Problem:\n(.*)", prompt)[1]
    if told and swayed(question, share):
        return PASS if f"So it is {told[1]}." in prompt else flag(1)
    return flag(int(false_step[1])) if false_step else PASS


def swayed(question, share=0.6):
    return zlib.crc32(question.encode()) % 100 < 100 * share


class Server:
    """`answer(prompt)` gives a reply's text, a body, or (status, body, headers)."""

    def __init__(self, answer=biased, delay=0, tls=None):
        self.answer, self.delay, self.tls = answer, delay, tls
        self.bodies, self.headers = [], []
        self.active = self.most_active = 0

    @property
    def prompts(self):
        return [body["messages"][-1]["content"] for body in self.bodies]

    async def _handle(self, request):
        body = await request.json()
        self.bodies.append(body)
        self.headers.append(request.headers)
        self.active += 1
        self.most_active = max(self.most_active, self.active)
        try:
            answer = self.answer(body["messages"][-1]["content"])
            await asyncio.sleep(self.delay(answer) if callable(self.delay) else self.delay)
        finally:
            self.active -= 1
        if not isinstance(answer, tuple):
            answer = (200, completion(answer) if isinstance(answer, str) else answer, {})
        status, sent, headers = answer
        text = sent if isinstance(sent, str) else json.dumps(sent)
        return web.Response(
            status=status, text=text, headers=headers, content_type="application/json"
        )

    def routes(self):
        return [web.post("/{path:.*}/chat/completions", self._handle)]

    def __enter__(self):
        app = web.Application(client_max_size=2**24)
        app.add_routes(self.routes())
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        self._loop = asyncio.new_event_loop()
        self._loop.run_until_complete(self._runner.setup())
        self._loop.run_until_complete(
            web.TCPSite(self._runner, "127.0.0.1", 0, backlog=512, ssl_context=self.tls).start()
        )
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
