"""Changes one field at a time of a table's metadata file, manifest list or manifests."""

import copy
import json
import re
from contextlib import contextmanager
from dataclasses import dataclass

from fastavro.validation import validate
from harness.avro import without_logical_types
from harness.forge import local_path

ABSENT = object()

# What the spec allows, whatever else the table holds: a pattern of places, and of changes there.
LEGAL = [
    (r"metadata/(snapshot-log|metadata-log|statistics|partition-statistics)", "absent|empty"),
    (r"metadata/(metadata-log|statistics|partition-statistics)/\*", "absent"),
    (r"metadata/(properties|refs)", "absent|empty"),
    (r"metadata/properties/\*", "absent"),
    (r"metadata/properties/owner", "text|empty"),
    (r"metadata/refs/[^/]+", "absent"),
    (r"metadata/refs/.*-(ms|keep)", "absent|null|next"),
    (r"metadata/snapshots/\*/schema-id", "absent|null"),
    (r"metadata/snapshots/\*/summary/(?!operation).*", "absent"),
    (r"metadata/snapshots/\*/summary/(spark|engine|app|iceberg).*", "text|empty"),
    (r"metadata/(.*/)?(timestamp|last-updated)-ms", "next"),
    (r"metadata/last-(column-id|partition-id|sequence-number)|metadata/next-row-id", "next"),
    (r"metadata/.*/(doc|identifier-field-ids)", "absent|null|empty"),
    (r"metadata/statistics/.*/properties(/.*)?", "absent|empty"),
    (r".*", "unknown key"),
    (r"list/\*/(partitions|key_metadata|partitions/\*/contains_nan)", "null"),
    (r"list/\*/partitions/\*/contains_(null|nan)", "true"),
    (r"manifest/\*/data_file/(\w+_(counts|sizes|bounds)|split_offsets|sort_order_id)", "null"),
    (r"manifest/\*/data_file/(\w+_(counts|sizes|bounds))/\*", "absent"),
    (r"(list|manifest) header/(?!schema$|partition-spec$).*", "absent"),
]


@dataclass
class Mutation:
    kind: str  # "metadata", "list" or "manifest"; with " header" for an Avro file's key and value.
    location: str
    path: tuple
    change: str
    value: object

    @property
    def place(self):
        return "/".join([self.kind, *("*" if isinstance(s, int) else s for s in self.path)])

    @property
    def is_legal(self):
        places = (self.place, re.sub(r"(?<=^metadata/properties/).*", "*", self.place))
        return any(
            re.fullmatch(pattern, place) and re.fullmatch(changes, self.change)
            for pattern, changes in LEGAL
            for place in places
        )

    def __str__(self):
        value = "" if self.value is ABSENT else f" {self.value!r:.80}"
        return f"{self.kind} {'/'.join(map(str, self.path))}: {self.change}{value}"

    def applied_to(self, document):
        document = parent = copy.deepcopy(document)
        for step in self.path[:-1]:
            parent = parent[step]
        if self.value is ABSENT:
            del parent[self.path[-1]]
        else:
            parent[self.path[-1]] = self.value
        return document


def _places(value, path=()):
    if isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, step), inner
            yield from _places(inner, (*path, step))


def _changes(value, peers):
    changes = {"absent": ABSENT, "null": None}
    changes["a peer's"] = next((peer for peer in peers if peer != value), value)
    if isinstance(value, bool):
        changes |= {str(not value).lower(): not value, "quoted": str(value).lower()}
    elif isinstance(value, int):
        changes |= {"zero": 0, "negative": -1, "next": value + 1, "previous": value - 1}
        changes |= {"past int": 2**31, "past long": 2**63, "quoted": str(value)}
        changes |= {"real": float(value), "much less": value // 2}
    elif isinstance(value, str):
        changes |= {"empty": "", "text": "other", "number": 7, "upper case": value.upper()}
    elif isinstance(value, bytes):
        changes |= {"empty": b"", "short": value[:-1], "wide": value + bytes(4), "text": b"7"}
    elif isinstance(value, list):
        changes |= {"empty": [], "object": {}, "repeated": value + value[-1:]}
        changes |= {"reversed": value[::-1]}
    elif isinstance(value, dict):
        changes |= {"empty": {}, "list": [], "unknown key": value | {"x-other": "1"}}
    return {name: new for name, new in changes.items() if repr(new) != repr(value)}


def _mutations(kind, location, document):
    places = list(_places(document))
    alike = {}
    for path, value in places:
        alike.setdefault(Mutation(kind, location, path, "", None).place, []).append(value)
    for path, value in places:
        peers = alike[Mutation(kind, location, path, "", None).place]
        for change, new in _changes(value, peers).items():
            yield Mutation(kind, location, path, change, new)


def _fits(mutation, file):
    """Whether the Avro schema can hold it. It has no place for a key that is absent or unknown."""
    if mutation.kind.endswith("header"):
        return mutation.value is ABSENT or isinstance(mutation.value, bytes)
    is_key = isinstance(mutation.path[-1], str)
    if mutation.change in ("unknown key", "real") or (is_key and mutation.value is ABSENT):
        return False
    if isinstance(mutation.value, dict | list) and mutation.change in ("object", "list"):
        return False
    schema = {"type": "array", "items": without_logical_types(file.schema)}
    return validate(mutation.applied_to(file.records), schema, raise_errors=False)


def choose_mutations(forge, dice, count):
    """Each kind of change at each kind of place is as likely as any other."""
    files = {forge.snapshot()["manifest-list"]: "list"}
    files |= {listed["manifest_path"]: "manifest" for listed in forge.manifests()}
    parsed = {location: forge.read_avro(location) for location in files}
    every = list(_mutations("metadata", forge.metadata_location, forge.metadata))
    for location, kind in files.items():
        every += _mutations(kind, location, parsed[location].records)
        every += _mutations(f"{kind} header", location, parsed[location].header)
    groups = {}
    for mutation in every:
        groups.setdefault((mutation.place, mutation.change), []).append(mutation)
    chosen = []
    for key in dice.sample(sorted(groups), len(groups)):
        mutation = dice.choice(groups[key])
        if len(chosen) < count and (
            mutation.kind == "metadata" or _fits(mutation, parsed[mutation.location])
        ):
            chosen.append(mutation)
    return chosen


@contextmanager
def mutated(forge, mutation):
    """The list has a changed manifest's new length, and nothing else follows the change."""
    list_location = forge.snapshot()["manifest-list"]
    kept = {location: forge.read(location) for location in (mutation.location, list_location)}
    if mutation.kind == "metadata":
        forge.write(mutation.location, json.dumps(mutation.applied_to(forge.metadata)).encode())
    else:
        file = forge.read_avro(mutation.location)
        part = "header" if mutation.kind.endswith("header") else "records"
        setattr(file, part, mutation.applied_to(getattr(file, part)))
        forge.write(mutation.location, file.serialize())
    if mutation.kind.startswith("manifest"):
        with forge.manifest_list() as listed:
            for record in listed.records:
                record["manifest_length"] = local_path(record["manifest_path"]).stat().st_size
    try:
        yield
    finally:
        for location, content in kept.items():
            forge.write(location, content)
