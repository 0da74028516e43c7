"""Starts the servers that tools/install_servers.sh installs, each on a free port of loopback."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import boto3
import pyspark
from harness import clean_environment
from harness.spark import JARS
from waiting import PATIENCE_SECONDS, free_port, is_listening

HERE = Path(__file__).parent
INSTALLED = JARS.parent / "servers"

KEY_ID, SECRET_KEY, REGION = "minio-root", "minio-root-secret", "eu-west-1"
KMS_KEY, ROLE_ARN = "test-key", "arn:aws:iam::123456789012:role/checker"
POSTGRES_PASSWORD = "p@ss/w:rd"
AZURE_ACCOUNT, AZURE_KEY = "caulktests", "bm90IGEgcmVhbCBrZXk="


def s3_properties(url):
    return {
        "s3.endpoint": url,
        "s3.region": REGION,
        "s3.access-key-id": KEY_ID,
        "s3.secret-access-key": SECRET_KEY,
    }


def aws_client(service, url):
    keys = {"aws_access_key_id": KEY_ID, "aws_secret_access_key": SECRET_KEY}
    return boto3.client(service, endpoint_url=url, region_name=REGION, **keys)


def temporary_keys(minio_url, *statements):
    """Settings with keys from MinIO's STS, which the statements of a policy may limit."""
    policy = json.dumps({"Version": "2012-10-17", "Statement": statements})
    role = {"RoleArn": ROLE_ARN, "RoleSessionName": "test"} | (
        {"Policy": policy} if statements else {}
    )
    keys = aws_client("sts", minio_url).assume_role(**role)["Credentials"]
    return {
        "s3.access-key-id": keys["AccessKeyId"],
        "s3.secret-access-key": keys["SecretAccessKey"],
        "s3.session-token": keys["SessionToken"],
    }


@contextmanager
def serving(command, port, folder, is_ready=is_listening, user=None, stop_seconds=10, **variables):
    """Runs a server for the length of the block, and yields its URL."""
    log = Path(folder) / "server.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [str(word) for word in command],
            env=clean_environment(HOME=str(folder), **variables),
            cwd=folder,
            user=user,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    try:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_ready(port):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.terminate()
        try:
            process.wait(stop_seconds)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def java(source, *jars):
    """The command that runs one of this folder's programs, with the Hadoop client of pyspark."""
    spark_jars = Path(pyspark.__path__[0]) / "jars"
    patterns = ("hadoop-client-*", "slf4j-api-*", "jcl-over-slf4j-*", "zstd-jni-*")
    hadoop = [jar for pattern in patterns for jar in spark_jars.glob(pattern)]
    class_path = os.pathsep.join(map(str, (*jars, *hadoop)))
    return ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", class_path, HERE / source]


def minio(folder):
    port = free_port()

    def is_ready(port):
        if not is_listening(port):
            return False
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("GET", "/minio/health/cluster")
            return connection.getresponse().status == 200

    return serving(
        [INSTALLED / "minio/bin/minio", "server", "--address", f"127.0.0.1:{port}", "data"],
        port,
        folder,
        is_ready,
        MINIO_ROOT_USER=KEY_ID,
        MINIO_ROOT_PASSWORD=SECRET_KEY,
        MINIO_SITE_REGION=REGION,
        MINIO_KMS_SECRET_KEY=f"{KMS_KEY}:{'A' * 43}=",
        MINIO_UPDATE="off",
        MINIO_BROWSER="off",
    )


def azurite(folder):
    port = free_port()
    program = INSTALLED / "azurite/node_modules/.bin/azurite-blob"
    flags = ["--skipApiVersionCheck", "--disableTelemetry", "--inMemoryPersistence", "--silent"]
    command = [program, "--blobHost", "127.0.0.1", "--blobPort", port, *flags]
    return serving(command, port, folder, AZURITE_ACCOUNTS=f"{AZURE_ACCOUNT}:{AZURE_KEY}")


def gcs_emulator(folder, bucket):
    port = free_port()
    return serving([sys.executable, HERE / "gcs.py", port, bucket], port, folder)


def moto(folder):
    port = free_port()
    command = [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", port]
    return serving(command, port, folder)


def rest_catalog(folder, warehouse, s3_url):
    port = free_port()
    settings = {
        "uri": f"jdbc:sqlite:{folder}/catalog.db",
        "clients": "1",
        "warehouse": warehouse,
        "io-impl": "org.apache.iceberg.io.ResolvingFileIO",
        "client.region": REGION,
        "s3.path-style-access": "true",
        **s3_properties(s3_url),
    }
    command = java("RestServer.java", JARS / "rest/*")
    return serving([*command, port, *(f"{k}={v}" for k, v in settings.items())], port, folder)


@contextmanager
def postgres(password):
    """Yields the port. The superuser is `admin`."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/postgres")).parent
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
    port = free_port()

    def is_ready(port):
        command = [programs / "pg_isready", "--quiet", "--host=127.0.0.1", f"--port={port}"]
        return subprocess.run(command, check=False).returncode == 0

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, user)
        flags = ["--username=admin", "--pwfile=password", "--auth=scram-sha-256", "--no-sync"]
        command = [programs / "initdb", "data", "--encoding=UTF8", "--locale=C", *flags]
        subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)
        command = [programs / "postgres", "-D", "data", "-F", "-h", "127.0.0.1", "-p", port]
        with serving([*command, "-k", folder], port, folder, is_ready, user):
            yield port
