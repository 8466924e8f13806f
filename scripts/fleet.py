"""A Redis server on loopback and some workers, for the tests and the benchmark."""

import shutil
import socket
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any


def wait_for(condition: Callable[[], object], seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.005)


class Fleet:
    def __init__(self, program: Path, folder: Path, password: str = "") -> None:
        self.program, self.folder, self.password = program, folder, password
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"redis://127.0.0.1:{self.port}"
        self.store = str(folder / "store")
        self.saved = folder / "redis"
        self.saved.mkdir()
        self.workers: list[subprocess.Popen[bytes]] = []
        self.logs: list[Path] = []
        self.start_server()

    def __enter__(self) -> "Fleet":
        return self

    def __exit__(self, *_: object) -> None:
        for process in [*self.workers, self.server]:
            process.kill()
            process.wait()

    @property
    def options(self) -> list[str]:
        return ["--queue", self.url, "--store", self.store]

    def ask(self, *words: object) -> str:
        login = ["--no-auth-warning", "-a", self.password] if self.password else []
        command = ["redis-cli", "-h", "127.0.0.1", "-p", self.port, *login, *words]
        return subprocess.run(
            list(map(str, command)), capture_output=True, text=True
        ).stdout.strip()

    def start_server(self) -> None:
        settings = {"bind": "127.0.0.1", "port": self.port, "dir": self.saved, "save": ""}
        settings |= {"appendonly": "yes", "requirepass": self.password}
        words = [str(word) for name, value in settings.items() for word in (f"--{name}", value)]
        self.server = subprocess.Popen(["redis-server", *words], stdout=subprocess.DEVNULL)
        wait_for(lambda: self.ask("ping") == "PONG", 20)

    def restart_server(self, files: Path | None = None) -> None:
        """From its append-only file, or from an earlier copy of its `files`."""
        self.server.kill()
        self.server.wait()
        if files:
            shutil.rmtree(self.saved)
            shutil.copytree(files, self.saved)
        self.start_server()

    def add_worker(
        self, *options: object, host: str = "host", **how: Any
    ) -> subprocess.Popen[bytes]:
        """Returns once it serves. Workers of one `host` share a cache."""
        path = self.folder / f"worker-{len(self.logs)}.log"
        cache = self.folder / f"cache-{host}"
        threads = [] if "-t" in options else ["-t", 1]
        command = [self.program, "worker", *self.options, "--cache", cache, *threads, *options]
        with path.open("w") as log:
            worker = subprocess.Popen(list(map(str, command)), stderr=log, **how)
        self.workers.append(worker)
        self.logs.append(path)
        wait_for(lambda: "waiting for jobs" in path.read_text() or worker.poll() is not None)
        return worker

    def job_field(self, field: str) -> str:
        """Of the only job, or empty."""
        return self.ask("hget", "whorl:job:" + self.ask("hvals", "whorl:jobs"), field)

    def tasks_done(self) -> int:
        done = self.job_field("tasks")
        return int(done) if done.isdigit() else 0
