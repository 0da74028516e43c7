"""A catalog and a store. PyIceberg reaches them directly, and caulk through proxies."""

import json
import uuid
from dataclasses import replace
from pathlib import Path

import yaml
from harness import Forge, Lake, caulk, caulk_json
from harness.oracle import assert_statistics_hold
from harness.orders import ALL_IDS, create_orders, hide_rows, miscount
from harness.spark import add_catalog
from integration import servers
from integration.folder_catalog import FolderCatalog
from integration.proxy import Reply
from pyarrow.fs import FileSelector
from pyiceberg.catalog import load_catalog

HIDDEN = list(range(11, 20))
QUICK_RETRIES = {"commit.status-check.min-wait-ms": "1", "commit.retry.min-wait-ms": "1"}


class Site(Lake):
    """Each has a namespace of its own, in which `table` is the usual table's name.

    `direct` are PyIceberg's settings. caulk gets `settings`, which tests may change, through a
    `.pyiceberg.yaml`. Commits pass `gate`, a proxy, if they cross a network; `store` is S3's.
    """

    keeps_history = True  # It shows a table's older snapshots, branches and tags.
    keeps_metadata = False  # It serves a copy of its own, and never reads the metadata file.

    def __init__(self, home, direct, proxied=(), gate=None, is_commit=None, store=None):
        self.home, self.gate, self.is_commit, self.store = Path(home), gate, is_commit, store
        self.settings = {**direct, **dict(proxied)}
        self.variables = {}
        make = FolderCatalog if direct.get("type") == "hadoop" else load_catalog
        self.catalog = make("lake", **direct)
        self.namespace = f"n{uuid.uuid4().hex[:12]}"
        self.catalog.create_namespace(self.namespace)
        self.table = f"{self.namespace}.orders"

    @property
    def env(self):
        settings = {key: value for key, value in self.settings.items() if value is not None}
        config = {"default-catalog": "lake", "catalog": {"lake": settings}}
        (self.home / ".pyiceberg.yaml").write_text(yaml.safe_dump(config))
        # Whatever a test unsets, no request may leave for AWS.
        guard = {"AWS_ENDPOINT_URL": self.store.url} if self.store else {}
        return {"HOME": str(self.home), **guard, **self.variables}

    def run(self, command, *args):
        return caulk_json(command, *args, env=self.env)

    def text(self, command, *args):
        return caulk(command, *args, env=self.env)

    def forge(self, name):
        return Forge.of(self.load(name))

    def metadata_location(self, name):
        return self.load(name).metadata_location

    def point(self, name, metadata_location):
        self.catalog.drop_table(name)
        self.catalog.register_table(name, metadata_location)

    def create_orders(self, **properties):
        return create_orders(self, self.table, **QUICK_RETRIES, **properties)

    def create_damaged(self, **properties):
        """The usual table, with a wrong entry in each of two manifests."""
        self.create_orders(**properties)
        self.damage()

    def damage(self):
        forge = self.forge(self.table)
        miscount(forge)
        hide_rows(forge)
        assert not self.is_repaired()

    def undo(self, repaired):
        """Whether it committed. It must, just where the repair's report has offered it."""
        committed = self.run("undo", self.table, "--yes")["committed"]
        assert committed == repaired["plan"]["undoable"] == self.keeps_history
        return committed

    def is_repaired(self, ids=ALL_IDS):
        """PyIceberg must find a whole table: the damaged one, or one that is right throughout."""
        assert self.column(self.table) == ids
        found = self.column(self.table, where="id > 10 and id < 20")
        assert found in ([], HIDDEN)
        if found:
            assert_statistics_hold(self.forge(self.table))
        return bool(found)

    def files(self):
        """The paths of all files in the table's folder."""
        table = self.load(self.table)
        scheme, host, path = table.io.parse_location(table.location())
        listing = table.io.fs_by_scheme(scheme, host).get_file_info(FileSelector(path, False, True))
        return {info.path for info in listing if info.is_file}

    def on_commit(self, *rules):
        """Applies one rule to each commit in turn, and returns the list of the commits seen."""
        commits = []

        def rule(request, forward):
            if not self.is_commit(request):
                return forward(request)
            commits.append(request)
            if len(commits) > len(rules):
                return forward(request)
            return rules[len(commits) - 1](request, forward)

        self.gate.rule = rule
        return commits


def add_spark_catalog(site, spark, minio_url):
    """Gives Spark a catalog in the site's SQLite file. It and its bucket have the name of the
    site's namespace. Returns the flags that lead caulk there."""
    name, uri = site.namespace, site.settings["uri"]
    own = {"type": "jdbc", "uri": uri.replace("sqlite:///", "jdbc:sqlite:"), "clients": "1"}
    store = {"io-impl": "org.apache.iceberg.aws.s3.S3FileIO", "s3.path-style-access": "true"}
    store |= servers.s3_properties(minio_url) | {"client.region": servers.REGION}
    add_catalog(spark, name, own | store | {"warehouse": f"s3://{name}"})
    flags = [f"--property={k}={v}" for k, v in site.settings.items() if k.startswith("s3.")]
    return ["--catalog", name, "--uri", uri, *flags]


def is_glue_update(request):
    return request.headers.get("x-amz-target") == "AWSGlue.UpdateTable"


def check_glue_version(request, forward):
    """Glue refuses an update whose VersionId is not the current one. moto does not look."""
    update = json.loads(request.body)
    if is_glue_update(request) and "VersionId" in update:
        name = {"DatabaseName": update["DatabaseName"], "Name": update["TableInput"]["Name"]}
        headers = {**request.headers, "x-amz-target": "AWSGlue.GetTable"}
        del headers["content-length"]
        found = forward(replace(request, headers=headers, body=json.dumps(name).encode()))
        if (
            found.status == 200
            and json.loads(found.body)["Table"]["VersionId"] != update["VersionId"]
        ):
            return Reply.of(400, {"__type": "ConcurrentModificationException"})
    return forward(request)
