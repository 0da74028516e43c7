"""The program of the wheel and of the archive, with each library that they bring."""

import re
import shutil
import ssl
import subprocess
import zipfile

import pytest
from harness.orders import ALL_IDS
from integration import servers
from integration.proxy import HttpProxy


def assert_repairs(root, site, **options):
    site.create_damaged()
    repaired = root.caulk(site, "repair", site.table, "--yes", "--depth", "data", **options)
    assert (repaired.status, repaired["committed"]) == (0, True), repaired
    assert site.is_repaired()


def test_the_root_is_old_and_bare(root):
    assert "version 2.28" in root.output("/lib64/libc.so.6")
    script = "import os; print(*sorted(os.listdir('/usr') + os.listdir('/usr/lib64')))"
    assert root.python("old", script) == "bin lib64 libgcc_s.so.1 libstdc++.so.6 libz.so.1\n"


def test_every_library_comes_with_its_licence(wheel):
    assert wheel.name.endswith("-manylinux_2_28_x86_64.whl") and wheel.stat().st_size <= 60e6
    files = zipfile.ZipFile(wheel)
    assert "caulk/caulk-spark.jar" in files.namelist()
    sizes = {file.filename: file.file_size for file in files.filelist}
    licensed = {m[1] for n in sizes if (m := re.search(r"/licenses/(.+?)/", n)) and sizes[n]}
    owners = {"crypto": "openssl", "ssl": "openssl", "isal": "isa-l", "roaring": "croaring"}
    owners |= {"sqlite3": "libsqlite", "mariadb": "mariadb-connector-c"}
    owners |= dict.fromkeys(("com_err", "gssapi_krb5", "k5crypto", "krb5support"), "krb5")
    libraries = [m[1] for name in sizes if (m := re.match(r"caulk\.libs/lib(\w+)-", name))]
    assert len(libraries) > 10
    for name in libraries:
        assert licensed & {name, f"lib{name}", owners.get(name)}, name
    assert licensed > {"arrow", "nanobind", "libstdc++", "libcli11-dev", "yaml-cpp-static"}


def test_the_command_that_pip_installs_repairs(root, folder):
    assert_repairs(root, folder, program=root.folder / "new/bin/caulk")


@pytest.mark.parametrize("site", ["sqlite", "postgres", "mariadb", "mysql", "hive2"], indirect=True)
def test_each_kind_of_catalog_is_repaired(root, site):
    assert_repairs(root, site)


def test_the_aws_sdk_finds_keys(root, sqlite_on_s3):
    site = sqlite_on_s3
    keys = f'"AccessKeyId": "{servers.KEY_ID}", "SecretAccessKey": "{servers.SECRET_KEY}"'
    (site.home / "keys.sh").write_text(f"""echo '{{"Version": 1, {keys}}}'""")
    (site.home / ".aws").mkdir()
    (site.home / ".aws/config").write_text(f"[default]\ncredential_process = . {site.home}/keys.sh")
    site.settings |= {"s3.access-key-id": None, "s3.secret-access-key": None}
    assert_repairs(root, site)


def as_debian(certificate, etc):
    (etc / "ssl/certs").mkdir(parents=True)
    shutil.copy(certificate, etc / "ssl/certs/ca-certificates.crt")
    subprocess.run(["openssl", "rehash", etc / "ssl/certs"], check=True, capture_output=True)
    return {"/etc/ssl": etc / "ssl"}


def as_red_hat(certificate, etc):
    """RHEL 8 has one bundle, and nothing in /etc/ssl but a link."""
    for folder in ("pki/tls/certs", "pki/ca-trust/extracted/pem", "ssl"):
        (etc / folder).mkdir(parents=True)
    bundle = "pki/ca-trust/extracted/pem/tls-ca-bundle.pem"
    shutil.copy(certificate, etc / bundle)
    (etc / "pki/tls/certs/ca-bundle.crt").symlink_to(f"/etc/{bundle}")
    (etc / "ssl/certs").symlink_to("../pki/tls/certs")
    return {"/etc/ssl": etc / "ssl", "/etc/pki": etc / "pki"}


every_layout = pytest.mark.parametrize("layout", [as_debian, as_red_hat])


def make_certificate(folder):
    folder.mkdir()
    request = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem"
    subject = ["-subj", f"/CN={folder.name}", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*request.split(), *subject], cwd=folder, check=True, capture_output=True)
    return folder / "cert.pem"


@every_layout
@pytest.mark.parametrize(
    "site", ["sqlite_on_s3", "sqlite_on_gcs", "sqlite_on_azure"], indirect=True
)
def test_https_trusts_what_the_host_trusts(root, site, layout, tmp_path):
    own, other = make_certificate(tmp_path / "own"), make_certificate(tmp_path / "other")
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(own, own.with_name("key.pem"))
    settings = site.settings
    key = next((key for key in ("s3.endpoint", "gcs.service.host") if key in settings), None)
    plain = settings[key] if key else f"http://{settings['adls.blob-storage-authority']}"
    with HttpProxy(plain, tls=tls) as secure:
        if key:
            settings[key] = secure.url
        else:
            for service in ("blob", "dfs"):
                settings[f"adls.{service}-storage-scheme"] = "https"
                settings[f"adls.{service}-storage-authority"] = f"127.0.0.1:{secure.port}"
        assert_repairs(root, site, mounts=layout(own, tmp_path / "trusting"))
        if key == "s3.endpoint":  # Arrow would try again for a quarter of a minute.
            refused = root.caulk(site, "check", site.table, mounts=layout(other, tmp_path / "wary"))
            assert refused.status == 3 and "certificate" in refused["error"]["message"], refused
    assert site.column(site.table) == ALL_IDS


@every_layout
def test_mysql_trusts_what_the_host_trusts(root, mysql, layout, tmp_path):
    url = mysql.url.set(query={"ssl_mode": "VERIFY_IDENTITY"})
    mysql.settings["uri"] = url.render_as_string(False)
    assert_repairs(root, mysql, mounts=layout(mysql.server.folder / "certificate.pem", tmp_path))
    refused = root.caulk(mysql, "check", mysql.table)
    assert refused.status == 3 and "certificate" in refused["error"]["message"], refused
