"""Block servers as real processes, and the commands that look into a stored checkpoint."""

import json
import re
import shutil
import subprocess
import time

import caulk as package
import pyarrow as pa
import pytest
from caulk._library import native
from harness import CAULK, REPO, caulk, clean_environment
from pyarrow import flight

TOKEN = "s3cret-token"
AUTHORIZED = flight.FlightCallOptions(headers=[(b"authorization", b"Bearer " + TOKEN.encode())])
BYTES = pa.schema([pa.field("bytes", pa.uint8(), nullable=False)])


@pytest.fixture
def serve(tmp_path):
    servers = []

    def start(*flags):
        server = subprocess.Popen(
            [CAULK, "checkpoint", "serve", *map(str, flags)],
            env=clean_environment(CAULK_CHECKPOINT_TOKEN=TOKEN, TMPDIR=str(tmp_path)),
            stdout=subprocess.PIPE,
            text=True,
        )
        servers.append(server)
        server.location = server.stdout.readline().strip()
        return server

    yield start
    for server in servers:
        server.kill()
        server.communicate()


def stores(local="", token=TOKEN):
    return native.Stores.open(token, b"", {}, local, "")


def write(locations, *frames):
    reach = stores()
    writer = reach.writer(locations, 0, 0)
    for frame in frames:
        writer.append(frame, 1)
    return native.Receipt.decode(writer.finish().encode())


def read(sealed, local="", verify=True):
    frames = iter(stores(local).read(sealed, verify).next, None)
    return b"".join(pa.foreign_buffer(f.address, f.size, f).to_pybytes() for f in frames)


def test_three_servers_agree_once_sealed_and_only_then(serve):
    hosts = [serve("--storage", level).location for level in ("disk", "memory", "memory_and_disk")]
    for host, value in zip(hosts, (b"majority", b"majority", b"minority"), strict=True):
        write([host], value)

    def seal(verify):
        directory = native.Directory(verify)
        for host in hosts:
            assert directory.register(*stores().report(host, set()))
        return directory.seal(1)

    (unsealed,) = seal(verify=False).partitions
    assert [read(unsealed, h, verify=False) for h in hosts] == [b"majority"] * 2 + [b"minority"]

    outcome = seal(verify=True)
    (sealed,), (evicted,) = outcome.partitions, outcome.evicted
    assert (outcome.diverged, evicted[0]) == ([0], hosts[2])
    assert [read(sealed, host) for host in hosts] == [b"majority"] * 3  # No eviction has arrived.
    stores().drop(*evicted)
    assert stores().report(hosts[2], set()) == []
    assert [read(sealed, host) for host in hosts] == [b"majority"] * 3


def test_a_replicated_block_outlasts_rot_and_a_killed_server(serve, tmp_path):
    first, second, third = serve("--path", tmp_path / "kept"), serve(), serve()
    frames = [bytes([number]) * (5 << 20) for number in range(3)]
    sealed = write([first.location, second.location], *frames)
    (block,) = (tmp_path / "kept/blocks").iterdir()
    with block.open("r+b") as file:
        file.seek(6 << 20)
        file.write(b"rot")
    assert read(sealed, first.location) == b"".join(frames)
    stores().restore(sealed, third.location)
    second.kill()
    second.wait()
    assert read(sealed, third.location) == b"".join(frames)
    with pytest.raises(package.UnavailableError, match=r"partition 0 has no good copy.*frame 1"):
        read(sealed, first.location)


def test_a_restarted_server_reports_its_checksums_and_no_unfinished_block(serve, tmp_path):
    server = serve("--path", tmp_path / "kept")
    sealed, reach = write([server.location], b"rows"), stores()
    for ending in (lambda: None, server.kill):
        writer = reach.writer([server.location], 0, 0)
        writer.append(bytes(1 << 20), 1)
        ending()
        del writer
    directory = native.Directory(True)
    directory.accept(sealed)
    directory.seal(1)
    (reported,) = stores().report(serve("--path", tmp_path / "kept").location, set())
    assert directory.register(reported)
    assert read(reported) == b"rows"


def test_every_call_needs_the_token_and_names_stay_names(serve, tmp_path):
    server = serve("--path", tmp_path / "kept")
    assert server.location.startswith("grpc://127.0.0.1:")
    client = flight.connect(server.location)

    def put(name, options):
        writer, _ = client.do_put(flight.FlightDescriptor.for_command(name), BYTES, options)
        with writer:
            writer.write_metadata(b"finish")

    calls = [
        put,
        lambda name, options: client.do_get(flight.Ticket(f"{name} 9"), options).read_all(),
        lambda name, options: list(client.do_action(("drop", name.encode()), options)),
    ]
    for call in calls:
        with pytest.raises(flight.FlightUnauthenticatedError):
            call("0-0123456789abcdef", None)
        with pytest.raises(flight.FlightError, match="not the name of a block"):
            call("../outside", AUTHORIZED)
    with pytest.raises(package.ConfigError, match="refused the token"):
        stores(token="s3cret-tokem").report(server.location, set())
    assert list(tmp_path.iterdir()) == []


def test_a_full_memory_store_says_so(serve):
    server = serve("--storage", "memory", "--memory-bytes", 100_000)
    with pytest.raises(package.LimitError, match="100,000 bytes"):
        write([server.location], *[bytes(1 << 20)] * 20)


def test_tls(serve, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=caulk"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    location = serve("--tls-cert", certificate, "--tls-key", key).location
    assert location.startswith("grpc+tls://")
    trusting = native.Stores.open(TOKEN, b"", {}, "", "", tls_roots=certificate.read_text())
    assert trusting.writer([location], 0, 0).finish().copies[0][0] == location
    for untrusted in (location, location.replace("+tls", "")):
        with pytest.raises(package.UnavailableError):
            stores().report(untrusted, set())


@pytest.mark.parametrize("ending", ["lease", "release", "signal"])
def test_a_server_leaves_nothing(serve, tmp_path, ending):
    home = tmp_path / "home"
    home.mkdir()
    lease = 3 if ending == "lease" else 600
    server = serve("--lease", lease, "--folder", home, "--location-file", home / "location")
    roster = native.Roster("127.0.0.1", TOKEN, 0.1)
    stores().join(roster.location, server.location)
    write([server.location], b"rows")
    assert len(list(home.rglob("*"))) == 3
    if ending == "lease":
        time.sleep(lease + 0.5)
        assert server.poll() is None
        del roster
    elif ending == "release":
        roster.close()
    else:
        server.terminate()
    assert server.wait(timeout=120) == 0
    assert not home.exists()


def test_serve_refuses_to_start_without_a_token_or_a_port(serve):
    run = caulk("checkpoint", "serve")
    assert (run.returncode, "CAULK_CHECKPOINT_TOKEN" in run.stderr) == (2, True)
    port = serve().location.rpartition(":")[2]
    assert serve("--port", port).wait(timeout=120) == 3


def refusal(*arguments):
    """What a command says as it exits 2. Give a server a lease, in case it starts."""
    run = caulk("checkpoint", *arguments, env={"CAULK_CHECKPOINT_TOKEN": TOKEN}, timeout=20)
    assert (run.returncode, run.stdout) == (2, "")
    return run.stderr


def test_empty_tls_options_or_files_never_serve_in_the_clear(tmp_path):
    serve, empty = ("serve", "--lease", "1"), tmp_path / "empty.pem"
    empty.touch()
    assert "--tls-cert" in refusal(*serve, "--tls-cert", "", "--tls-key", "")
    assert f"{empty} is empty" in refusal(*serve, "--tls-cert", empty, "--tls-key", empty)


@pytest.mark.parametrize("command", ["serve", "show", "verify"])
def test_every_option_refuses_an_empty_value(command):
    flags = re.findall(r"^  (--[a-z-]+)", caulk("checkpoint", command, "--help").stdout, re.M)
    assert len(flags) >= 2
    for flag in flags:
        rest = [REPO / "tests/checkpoint/v1/plain"]
        if command == "serve":
            rest = ["--port=0" if flag == "--lease" else "--lease=1"]
        for empty in ([flag, ""], [f"{flag}="]):
            assert f"{flag}: the value is empty" in refusal(command, *empty, *rest)


def test_show_and_verify(tmp_path):
    folder = shutil.copytree(REPO / "tests/checkpoint/v1", tmp_path / "v1") / "plain"
    assert "3 partitions, 9 rows" in caulk("checkpoint", "show", folder).stdout
    sound = caulk("checkpoint", "verify", folder)
    assert (sound.returncode, "SOUND" in sound.stdout) == (0, True)

    (block,) = folder.glob("blocks/0-*")
    block.write_bytes(b"b" + block.read_bytes()[1:])
    next(folder.glob("blocks/2-*")).unlink()
    run = caulk("checkpoint", "verify", folder, "--output", "json")
    report = json.loads(run.stdout)
    assert (run.returncode, report["verdict"]) == (1, "damaged")
    assert [len(partition["faults"]) for partition in report["partitions"]] == [1, 0, 1]

    (tmp_path / "key").write_text("0123456789abcdef" * 2)
    encrypted = ("checkpoint", "verify", tmp_path / "v1/aes")
    assert caulk(*encrypted).returncode == 2
    assert caulk(*encrypted, "--key-file", tmp_path / "key").returncode == 0
    assert caulk("checkpoint", "show", tmp_path).returncode == 2
