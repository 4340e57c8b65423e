"""A one-node Apache Kafka on loopback, for trying streamnb and for its tests."""

import base64
import hashlib
import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from streamnb.consumers.clients import connect
from streamnb.consumers.errors import Outage, Refusal
from streamnb.consumers.settings import Connection

HOST = "127.0.0.1"
POM = Path(__file__).with_name("pom.xml")
START_SECONDS = 180
ONE_NODE = {
    "process.roles": "broker,controller",
    "node.id": "1",
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "offsets.topic.replication.factor": "1",
    "offsets.topic.num.partitions": "1",
    "transaction.state.log.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
    "transaction.state.log.num.partitions": "1",
    "group.initial.rebalance.delay.ms": "0",
    "log.cleaner.dedupe.buffer.size": str(16 << 20),
}
JAVA_FLAGS = ["-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Dlog4j2.level=WARN"]


def free_port() -> int:
    with socket.create_server((HOST, 0)) as server:
        return int(server.getsockname()[1])


def kafka_jars() -> Path:
    """The folder of Kafka's jars in the user's cache. Maven fetches them the first time."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "streamnb"
    jars = cache / f"kafka-{hashlib.sha256(POM.read_bytes()).hexdigest()[:12]}"
    if not jars.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            fetched = Path(scratch, "jars")
            goal = ["dependency:copy-dependencies", f"-DoutputDirectory={fetched}"]
            _run([_program("mvn", "Maven"), "-q", "-B", "-f", shutil.copy(POM, scratch), *goal])
            if not jars.exists():
                fetched.rename(jars)
    return jars


class LocalBroker:
    """A broker that keeps its data in `folder`, so that it can be stopped and started again.

    `listeners` maps the names of further listeners to their security protocols; each gets a free
    port, given in `addresses`. `properties` adds to the server's settings, and `format_args` to
    the arguments of Kafka's storage tool. `classpath` has the folders of any plugins.
    """

    def __init__(
        self,
        folder: Path,
        *,
        port: int | None = None,
        listeners: Mapping[str, str] | None = None,
        properties: Mapping[str, str] | None = None,
        format_args: Sequence[str] = (),
        classpath: Sequence[Path] = (),
    ) -> None:
        protocols = {"PLAINTEXT": "PLAINTEXT", "CONTROLLER": "PLAINTEXT", **(listeners or {})}
        self.addresses = {name: f"{HOST}:{free_port()}" for name in protocols}
        self.address = self.addresses["PLAINTEXT"] = f"{HOST}:{port or free_port()}"
        urls = ",".join(f"{name}://{address}" for name, address in self.addresses.items())
        self.log = folder / "broker.log"
        self._folder = folder
        self._format_args, self._classpath = format_args, classpath
        self._process: subprocess.Popen[bytes] | None = None
        self._properties = {
            **ONE_NODE,
            "listeners": urls,
            "advertised.listeners": urls,
            "listener.security.protocol.map": ",".join(map(":".join, protocols.items())),
            "controller.quorum.voters": f"1@{self.addresses['CONTROLLER']}",
            "log.dirs": (folder / "data").resolve().as_posix(),
            **(properties or {}),
        }

    def start(self) -> None:
        """Returns once the broker answers."""
        java = [_program("java", "Java 17 or later"), *JAVA_FLAGS]
        java += "-cp", os.pathsep.join(map(str, [kafka_jars() / "*", *self._classpath]))
        try:
            socket.create_server((HOST, int(self.address.rpartition(":")[2]))).close()
        except OSError as error:
            raise Refusal(f"can't listen on {self.address}: {error.strerror}") from None
        self._folder.mkdir(parents=True, exist_ok=True)
        config = self._folder / "server.properties"
        config.write_text("".join(f"{key}={value}\n" for key, value in self._properties.items()))
        if not (self._folder / "data" / "meta.properties").exists():
            cluster = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
            arguments = [f"--cluster-id={cluster}", f"--config={config}", *self._format_args]
            _run([*java, "kafka.tools.StorageTool", "format", *arguments])
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(
                [*java, "kafka.Kafka", str(config)], stdout=log, stderr=log
            )
        try:
            self._await_answer(self._process)
        except BaseException:
            self.stop(kill=True)
            raise

    def wait(self) -> None:
        """Returns when the broker has ended."""
        if self._process:
            self._process.wait()

    def stop(self, *, kill: bool = False) -> None:
        if self._process:
            self._process.kill() if kill else self._process.terminate()
            self._process.wait()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _await_answer(self, process: subprocess.Popen[bytes]) -> None:
        # The port opens well before the broker can serve.
        deadline = time.monotonic() + START_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            try:
                connect(Connection(brokers=self.address)).close()
                return
            except Outage:
                time.sleep(0.2)
        raise Refusal(f"the broker didn't start:\n{self.log.read_text(errors='replace')[-2000:]}")


def _program(name: str, description: str) -> str:
    if path := shutil.which(name):
        return path
    raise Refusal(f"a local broker needs {description}, and {name} is not on the PATH")


def _run(command: list[str]) -> None:
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if result.returncode:
        raise Refusal(f"{Path(command[0]).name} failed:\n{(result.stdout + result.stderr)[-2000:]}")
