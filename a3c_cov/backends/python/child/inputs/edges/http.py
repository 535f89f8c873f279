"""HTTP servers. Each client is cut off at its transport, so its responses and errors are real."""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Iterator

from ...specs import Spec
from ..scopes import CallSite
from ..uses import KEYED, UsageEvidence
from .documents import content
from .reach import Fake, Reach, is_from

_VERBS = "get post put patch delete head options request send stream open"
_RESPONSE = {"status_code", "status", "ok", "json", "text", "content", "raise_for_status"}
_CLIENT = re.compile(r"session|client|http|opener|api", re.IGNORECASE)
_FAILED = '"failed"'
#: By client: the module of its errors, and those that a transport raises with their arguments.
_CLIENTS = {
    "requests": ("requests", dict.fromkeys(("ConnectionError", "ReadTimeout"), _FAILED)),
    "httpx": ("httpx", dict.fromkeys(("ConnectError", "ReadTimeout"), _FAILED)),
    "aiohttp": ("aiohttp", dict.fromkeys(("ClientOSError", "ServerTimeoutError"), _FAILED)),
    "urllib.request": ("urllib.error", {"URLError": _FAILED}),
}
_STATUSES = (200, 201, 204, 400, 401, 403, 404, 429, 500, 503)

HELPERS = {
    "Reply": '''\
class Reply:
    """What an HTTP server answers."""

    def __init__(self, status, body="", headers=()):
        kind = "application/json" if body.startswith(("{", "[")) else "text/plain"
        self.status, self.body = status, body.encode()
        self.headers = {"Content-Type": f"{kind}; charset=utf-8", **dict(headers)}

    def __bytes__(self):
        headers = {**self.headers, "Content-Length": len(self.body), "Connection": "close"}
        lines = [f"HTTP/1.1 {self.status} {${http.client:responses}.get(self.status, '')}"]
        lines += [f"{name}: {value}" for name, value in headers.items()]
        return "\\r\\n".join([*lines, "", ""]).encode() + self.body
''',
    "ask": '''\
def ask(server, method, url, headers, body, **details):
    """Call `server` with a request, less what the client adds by itself."""
    usual = ("accept", "connection", "content-", "host", "transfer-", "user-agent")
    details["headers"] = {
        name.lower(): value
        for name, value in headers.items()
        if not name.lower().startswith(usual)
    }
    details["body"] = body
    if "json" in headers.get("Content-Type", ""):
        with ${contextlib:}.suppress(TypeError, ValueError):
            details.update(json=${json:}.loads(body), body=None)
    return server(method, str(url), **{name: x for name, x in details.items() if x})
''',
    "fake_requests": '''\
def fake_requests(monkeypatch, server):
    """Have `server` give a `Reply` to all that `requests` sends."""

    def send(adapter, request, timeout=None, **_):
        parts = request.method, request.url, request.headers, request.body
        reply = ${:ask}(server, *parts, timeout=timeout)
        raw = ${urllib3:HTTPResponse}(
            ${io:}.BytesIO(reply.body),
            reply.headers,
            reply.status,
            reason=${http.client:responses}.get(reply.status),
            preload_content=False,
        )
        return adapter.build_response(request, raw)

    monkeypatch.setattr(${requests.adapters:HTTPAdapter}, "send", send)
''',
    "fake_httpx": '''\
def fake_httpx(monkeypatch, server):
    """Have `server` give a `Reply` to all that `httpx` sends."""

    def send(_, request):
        reply = ${:ask}(server, request.method, request.url, request.headers, request.read())
        return ${httpx:}.Response(reply.status, headers=reply.headers, content=reply.body)

    async def send_async(transport, request):
        await request.aread()
        return send(transport, request)

    monkeypatch.setattr(${httpx:}.HTTPTransport, "handle_request", send)
    monkeypatch.setattr(${httpx:}.AsyncHTTPTransport, "handle_async_request", send_async)
    monkeypatch.setattr(${ssl:}.SSLContext, "load_verify_locations", lambda *_, **__: None)
''',
    "fake_aiohttp": '''\
def fake_aiohttp(monkeypatch, server):
    """Have `server` give a `Reply` to all that `aiohttp` sends."""

    class Transport(${asyncio:}.Transport):
        write = writelines = pause_reading = resume_reading = lambda *_: None

        def is_closing(self):
            return self.protocol is None

        def close(self):
            if self.protocol is not None:
                self.loop.call_soon(self.protocol.connection_lost, None)
                self.protocol = None

        abort = close

    async def connect(connector, request, *_):
        body = request.body and request.body.decode()
        reply = ${:ask}(server, request.method, request.url, request.headers, body)
        transport = Transport()
        transport.loop = ${asyncio:}.get_running_loop()
        transport.protocol = protocol = ${aiohttp.client_proto:ResponseHandler}(transport.loop)
        protocol.connection_made(transport)
        protocol.data_received(bytes(reply))
        return protocol

    monkeypatch.setattr(${aiohttp:}.TCPConnector, "_create_connection", connect)
''',
    "fake_urllib": '''\
def fake_urllib(monkeypatch, server):
    """Have `server` give a `Reply` to all that `urllib` sends."""

    def send(handler, connection, request, **_):
        headers = dict(request.header_items())
        reply = ${:ask}(server, request.get_method(), request.full_url, headers, request.data)
        peer = ${types:SimpleNamespace}(makefile=lambda _: ${io:}.BytesIO(bytes(reply)))
        response = ${http.client:}.HTTPResponse(peer, method=request.get_method())
        response.begin()
        response.url, response.msg = request.full_url, response.reason
        return response

    monkeypatch.setattr(${urllib.request:AbstractHTTPHandler}, "do_open", send)
    monkeypatch.setattr(${urllib.request:}, "_opener", None)
    monkeypatch.setattr(${ssl:}.SSLContext, "load_default_certs", lambda *_, **__: None)
''',
}


def fakes(reach: Reach) -> Iterator[Fake]:
    """Yield a server for each client that the function may use."""
    for client, (home, errors) in _CLIENTS.items():
        if client not in sys.modules:
            continue
        direct = any(is_from(site.real, client) for site in reach.sites)
        if direct or (any(map(_may_send, reach.methods(_VERBS))) and reach.imports(client)):
            server = reach.answering(_reply(reach), reach.handled(home, errors))
            template = f"${{:fake_{client.partition('.')[0]}}}(monkeypatch, $0)"
            yield reach.optional(("server", reach.statement(template, server=server)))


def _may_send(site: CallSite) -> bool:
    """Tell a client's `get` from that of a dict."""
    callee = ast.unparse(site.node.func)
    if not callee.endswith(".get") or site.node.keywords or _CLIENT.search(callee):
        return True
    return not _RESPONSE.isdisjoint(UsageEvidence([site.result]).needs)


def _reply(reach: Reach) -> int:
    table = reach.table
    compared = reach.attributes("status_code status code").values(int)
    others = table.integer(200, 599, *(x for x in (*compared, *_STATUSES) if 200 <= x <= 599))
    status = table.union([(table.constants([200]), 1.0), (others, 0.6)])
    text = reach.attributes("text content").roots + reach.results(reach.methods("read text")).roots
    keywords = {"body": table.optional(content(reach, UsageEvidence(text)), 0.05)}
    headers = reach.attributes("headers")
    if names := headers.keys(KEYED):
        values = [reach.inner(str, headers.part((KEYED, name))) for name in names]
        keyed = Spec("keyed", names=names, parts=[table.optional(x, 0.3) for x in values])
        keywords["headers"] = table.optional(table.add(keyed), 0.2)
    return reach.call("${:Reply}", status, mock=False, **keywords)
