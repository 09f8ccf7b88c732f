"""Proxies, certificates and connections, all on loopback."""

import json
import select
import socket
import socketserver
import ssl
import subprocess
import threading
from contextlib import contextmanager

import pytest
from helpers import endpoint
from loopback import PASS, Server, completion, made_up_traces

from answerswap import StudyError, audit

KEY = "sk-test-0123456789"
TLS_ALERT = b"\x15\x03\x03\x00\x02\x02\x50"  # An internal error.


def asked(server, **settings):
    return len(audit(made_up_traces(1), endpoint(server, **settings)).verdicts)


@contextmanager
def listening(handle):
    """A server that hands each connection to `handle`. Yields its address."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), lambda sock, *_: handle(sock)) as raw:
        raw.daemon_threads = True
        threading.Thread(target=raw.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{raw.server_address[1]}"
        raw.shutdown()


@pytest.fixture(autouse=True)
def _no_ambient_proxy(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.fixture
def secure(folder, monkeypatch):
    """A server that speaks https, with a certificate that is trusted."""
    making = "openssl req -x509 -newkey rsa:2048 -nodes -keyout k.pem -out c.pem -subj /CN=test"
    making += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(making.split(), check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("c.pem", "k.pem")
    monkeypatch.setenv("SSL_CERT_FILE", "c.pem")
    with Server(tls=context) as server:
        server.url = server.url.replace("http", "https")
        yield server


@contextmanager
def proxy(monkeypatch, *first_answers):
    """An HTTPS_PROXY that tunnels once it has given `first_answers`. Yields all that it is sent."""
    seen, answers = bytearray(), list(first_answers)

    def tunnel(client):
        seen.extend(request := client.recv(65536))
        if answers:
            client.sendall(answers.pop())
            if client.recv(65536):
                client.sendall(TLS_ALERT)
            return
        port = int(request.split()[1].rpartition(b":")[2])
        with socket.create_connection(("127.0.0.1", port)) as upstream:
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {client: upstream, upstream: client}
            while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                seen.extend(data)
                other[ready].sendall(data)

    with listening(tunnel) as address:
        monkeypatch.setenv("HTTPS_PROXY", address)
        yield seen


def test_a_proxy_never_sees_the_key(secure, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    with proxy(monkeypatch) as seen:
        assert asked(secure, api_key_env="MY_KEY") == 8
    assert b"CONNECT" in seen and KEY.encode() not in seen
    assert secure.headers[0]["Authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize("status", [b"503 Busy", b"200 OK"], ids=["busy", "tls-alert"])
def test_a_passing_failure_to_connect_is_retried_and_costs_nothing(secure, monkeypatch, status):
    priced = {"price": {"input": 0, "output": 100}, "max_tokens": 100, "budget": 0.081}
    with proxy(monkeypatch, b"HTTP/1.1 %s\r\nContent-Length: 0\r\n\r\n" % status):
        assert asked(secure, **priced) == 8


def test_a_proxy_that_wants_a_password_is_named(secure, monkeypatch):
    refusal = b"HTTP/1.1 407 Who\r\nContent-Length: 0\r\n\r\n"
    with proxy(monkeypatch, refusal), pytest.raises(StudyError, match="the proxy wants a user"):
        asked(secure, concurrency=1)


@pytest.mark.parametrize("exempt", ["127.0.0.0/8", "::1,127.0.0.1", "example.org,*"])
def test_no_proxy_is_obeyed(secure, monkeypatch, exempt):
    monkeypatch.setenv("NO_PROXY", exempt)
    with proxy(monkeypatch) as seen:
        assert asked(secure) == 8 and not seen


def test_a_bad_proxy_setting_is_named(server, monkeypatch):
    for address, cause in (("ftp://127.0.0.1:1", "HTTP_PROXY or"), ("127.0.0.1:1", "the proxy's")):
        monkeypatch.setenv("http_proxy", address)
        with pytest.raises(StudyError, match=cause):
            asked(server, retries=0)


def test_an_untrusted_certificate_is_named(secure, server, monkeypatch):
    with pytest.raises(StudyError, match="does not speak https"):
        asked(server, base_url=server.url.replace("http", "https"))
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(StudyError, match="certificate is not trusted"):
        asked(secure)
    monkeypatch.setenv("SSL_CERT_FILE", "absent.pem")
    with pytest.raises(StudyError, match=r"SSL_CERT_FILE .* no readable certificates"):
        asked(secure)


def test_large_headers_are_read(server):
    server.answer = lambda _: (200, completion(PASS), {"Content-Security-Policy": "x" * 30_000})
    assert asked(server) == 8


def test_a_connection_that_the_server_closed_costs_nothing():
    """The server hangs up after each reply without saying so, and the budget has no slack."""

    def answer_once(client):
        request = b""
        while not request.endswith(b"]}"):
            request += client.recv(65536)
        body = json.dumps(completion(PASS)).encode()
        client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
        threading.Event().wait(0.01)

    priced = {"price": {"input": 0, "output": 100}, "max_tokens": 100, "budget": 0.401}
    with listening(answer_once) as address:
        result = audit(made_up_traces(5), {"model": "m", "base_url": address, **priced})
    assert not result.partial
