"""What the emulators of GCS and Azure lack, as rules for an HttpProxy, after the vendors' REST APIs.

Listings come two to a page.
"""

import itertools
import re
import threading
from dataclasses import dataclass, field
from datetime import datetime, timezone
from email.utils import format_datetime
from urllib.parse import parse_qsl, quote, unquote, urlsplit
from xml.sax.saxutils import escape

from integration.proxy import Reply

PAGE = 2


@dataclass
class State:
    name: str
    number: int
    data: bytes
    status: str = "live"  # Or "old", or "deleted".
    time: datetime = field(default_factory=lambda: datetime.now(timezone.utc))


def content(data, byte_range, headers=()):
    if not byte_range:
        return Reply(200, data, dict(headers))
    first, last = re.fullmatch(r"bytes=(\d+)-(\d*)", byte_range).groups()
    part = data[int(first) : int(last or len(data)) + 1]
    span = f"bytes {first}-{int(first) + len(part) - 1}/{len(data)}"
    return Reply(206, part, {**dict(headers), "content-range": span})


class Gcs:
    """A whole bucket. `keeps` is "versions" or "soft-delete"."""

    def __init__(self, keeps):
        self.keeps, self.states, self.uploads = keeps, [], {}
        self.numbers, self.lock = itertools.count(998), threading.Lock()

    def __call__(self, request, _forward):
        url = urlsplit(request.path)
        with self.lock:
            return self.answer(request, url.path.split("/v1/b/")[1], dict(parse_qsl(url.query)))

    def answer(self, request, path, query):
        words = [unquote(word) for word in path.split("/")]
        if len(words) == 1:
            return Reply.of(200, {"kind": "storage#bucket", "name": words[0]})
        if len(words) == 2:
            return self.list(query) if request.method == "GET" else self.upload(request, query)
        action = words[3] if len(words) > 3 else None
        number = query.get("generation") or query.get("sourceGeneration")
        statuses = ["deleted"] if action == "restore" else ["live", "old"] if number else ["live"]
        state = self.find(words[2], statuses, number)
        if not state:
            return self.error(404, "No such object")
        if action == "restore":
            return self.put(state.name, state.data, query)
        if action == "rewriteTo":
            if len(state.data) > 1 << 20 and "rewriteToken" not in query:
                return Reply.of(200, {"done": False, "rewriteToken": "a+b"})
            reply = self.put(words[7], state.data, query)
            return Reply.of(200, {"done": True}) if reply.status == 200 else reply
        if request.method == "DELETE":
            self.retire(state)
            return Reply(204)
        if query.get("alt") == "media":
            return content(state.data, request.headers.get("range"))
        return Reply.of(200, self.resource(state))

    def find(self, name, statuses, number=None):
        found = (s for s in self.states if s.name == name and s.status in statuses)
        return next((s for s in found if number in (None, str(s.number))), None)

    def retire(self, state):
        state.status = "old" if self.keeps == "versions" else "deleted"

    def put(self, name, data, query):
        if live := self.find(name, ["live"]):
            if query.get("ifGenerationMatch") == "0":
                return self.error(412, "At least one of the pre-conditions did not hold.")
            self.retire(live)
        self.states.append(State(name, next(self.numbers), data))
        return Reply.of(200, self.resource(self.states[-1]))

    def upload(self, request, query):
        if query["uploadType"] == "media":
            return self.put(query["name"], request.body, query)
        if "upload_id" not in query:
            self.uploads[upload_id := str(next(self.numbers))] = (query, bytearray())
            url = f"http://{request.headers['host']}{request.path}&upload_id={upload_id}"
            return Reply(200, headers={"location": url})
        query, data = self.uploads[query["upload_id"]]
        data[int(re.search(r"\d+", request.headers["content-range"])[0]) :] = request.body
        if request.headers["content-range"].endswith("*"):
            return Reply(308, headers={"range": f"bytes=0-{len(data) - 1}"})
        return self.put(query["name"], bytes(data), query)

    def list(self, query):
        statuses = ["live", "old"] if query.get("versions") == "true" else ["live"]
        if query.get("softDeleted") == "true":
            if self.keeps != "soft-delete":
                return self.error(
                    400, "Soft delete policy is required to list soft-deleted versions"
                )
            statuses = ["deleted"]
        states = [s for s in self.states if s.name.startswith(query.get("prefix", ""))]
        states = sorted((s for s in states if s.status in statuses), key=lambda s: s.name)
        end = int(query.get("pageToken", 0)) + PAGE
        page = {"kind": "storage#objects", "items": [*map(self.resource, states[end - PAGE : end])]}
        return Reply.of(200, page | ({"nextPageToken": str(end)} if end < len(states) else {}))

    @staticmethod
    def resource(state):
        time = state.time.isoformat().replace("+00:00", "Z")
        ended = {"old": {"timeDeleted": time}, "deleted": {"softDeleteTime": time}}
        known = {"name": state.name, "generation": str(state.number), "size": str(len(state.data))}
        return {"bucket": "lake", "updated": time, **known, **ended.get(state.status, {})}

    @staticmethod
    def error(status, message):
        return Reply.of(status, {"error": {"code": status, "message": message}})


class AzureHistory:
    """Keeps what is replaced or deleted in a container of Azurite, which `container` reaches.

    `keeps` is "versions", "soft-delete", or "soft-delete-hierarchical" for an account with a
    hierarchical namespace. That one really keeps nothing of a blob that is written over.
    """

    def __init__(self, container, keeps):
        self.container, self.keeps, self.states = container, keeps, []
        self.is_hierarchical = keeps.endswith("hierarchical")
        self.numbers, self.lock = itertools.count(1), threading.Lock()

    def __call__(self, request, forward):
        name, query = self.parse(request.path)
        with self.lock:
            return self.answer(request, forward, name, query)

    def answer(self, request, forward, name, query):
        action = query.get("comp")
        if action == "list" and ("showonly" in query or "deleted" in query.get("include", "")):
            if ("showonly" in query) != self.is_hierarchical:
                return Reply(400, headers={"x-ms-error-code": "InvalidQueryParameterValue"})
            return self.list(query)
        if action == "undelete":
            return self.undelete(name, request.headers.get("x-ms-undelete-source"))
        if source := request.headers.get("x-ms-copy-source"):
            source_name, source_query = self.parse(source)
            assert "sig" in source_query
            state = self.find(source_name, source_query)
            data = state.data if state else self.read(source_name)
            part = content(data, request.headers["x-ms-source-range"]).body
            headers = {"content-length": str(len(part)), "x-ms-version": "2021-08-06"}
            return forward(type(request)("PUT", request.path, headers, part))
        if "versionid" in query or "snapshot" in query:
            if not (state := self.find(name, query)):
                return Reply(404, headers={"x-ms-error-code": "BlobNotFound"})
            headers = {"etag": f'"{state.number}"', "content-length": len(state.data)}
            return content(state.data, request.headers.get("x-ms-range"), headers)
        changes = request.method in ("PUT", "DELETE") and action in (None, "blocklist") and name
        before = self.read(name) if changes else None
        reply = forward(request)
        if before is not None and reply.status < 300:
            status = "old" if self.keeps == "versions" else "deleted"
            self.states.append(State(name, next(self.numbers), before, status))
        return reply

    @staticmethod
    def parse(url):
        parts = urlsplit(url)
        return unquote("/".join(parts.path.split("/")[3:])), dict(parse_qsl(parts.query))

    @staticmethod
    def id(state):
        return f"2026-01-01T00:00:00.{state.number:07}Z"

    def read(self, name):
        blob = self.container.get_blob_client(name)
        return blob.download_blob().readall() if blob.exists() else None

    def find(self, name, query):
        wanted = (name, "old", query.get("versionid") or query.get("snapshot"))
        return next((s for s in self.states if (s.name, s.status, self.id(s)) == wanted), None)

    def deleted_blob(self, name):
        """In a flat namespace, the state that is the blob itself. The others are snapshots."""
        states = [s for s in self.states if s.name == name and s.status == "deleted"]
        return states[-1] if states and self.read(name) is None else None

    def undelete(self, name, source):
        states = [s for s in self.states if s.name == name]
        if self.is_hierarchical:
            (blob,) = [s for s in states if source == f"{quote(name)}?deletionid={s.number}"]
        else:
            blob = self.deleted_blob(name)
            for state in states:
                state.status = "old"
        if blob:
            self.states.remove(blob)
            self.container.upload_blob(name, blob.data)
        return Reply(200)

    def list(self, query):
        states = [s for s in self.states if s.name.startswith(query["prefix"])]
        end = int(query.get("marker", 0)) + PAGE
        blobs = "".join(map(self.element, sorted(states, key=lambda s: s.name)[end - PAGE : end]))
        marker = f"<NextMarker>{end}</NextMarker>" if end < len(states) else "<NextMarker />"
        text = f"<EnumerationResults><Blobs>{blobs}</Blobs>{marker}</EnumerationResults>"
        return Reply(200, text.encode())

    def element(self, state):
        if self.is_hierarchical:
            which = f"<DeletionId>{state.number}</DeletionId>"
        elif self.keeps == "versions":
            which = f"<VersionId>{self.id(state)}</VersionId>"
        else:
            is_blob = state is self.deleted_blob(state.name)
            which = "" if is_blob else f"<Snapshot>{self.id(state)}</Snapshot>"
        return (
            f"<Blob><Name>{escape(state.name)}</Name>{which}"
            f"<Deleted>{str(state.status == 'deleted').lower()}</Deleted><Properties>"
            f"<Last-Modified>{format_datetime(state.time, True)}</Last-Modified>"
            f"<Etag>{state.number}</Etag><Content-Length>{len(state.data)}</Content-Length>"
            "</Properties></Blob>"
        )
