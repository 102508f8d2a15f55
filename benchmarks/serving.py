"""A soak test of the embedded server: bad requests, new versions, and then SIGTERM under load."""

import contextlib
import functools
import random
import re
import shutil
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import numpy as np

import keras_bam
from benchmarks.models import Trained, trained
from benchmarks.speed import TRAINING_ROWS

CLIENTS, SECONDS, VERSIONS = 32, 60, 4


@contextlib.contextmanager
def running_server(folder: Path) -> Iterator[tuple[subprocess.Popen[str], str, str]]:
    """Runs `keras-bam serve` on loopback. Yields its process, its gRPC address and its REST URL."""
    flags = ["--embedded", "--port=0", "--rest-port=0"]
    command = [sys.executable, "-m", "keras_bam", "serve", folder, *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            line = next(line for line in server.stderr if "Serving" in line)
            yield server, re.search(r"at (\S+)", line)[1], re.search(r"http\S+", line)[0]
        finally:
            server.terminate()


def call(own: Trained, address: str, stopping: threading.Event, seed: int) -> Counter[str]:
    """Sends good and bad requests until the server has gone, and checks every answer."""
    from keras_bam.deploy import messages
    from keras_bam.deploy.protos import PredictRequest

    texts, name = own.texts(1_000), own.export.parent.name
    expected, rng, counts = own.predictor.predict(texts), random.Random(seed), Counter()
    requests = [messages.make_request(name, "", {"text": [t]}) for t in (b"\xff\xfe", bytes(2**24))]
    bad = [b"\xff garbage", *(PredictRequest(**one).SerializeToString() for one in requests)]
    with (
        keras_bam.Client(address, model=name, retries=0) as client,
        grpc.insecure_channel(address) as raw,
    ):
        while True:
            if rng.random() < 0.05:
                try:
                    raw.unary_unary(f"/{messages.SERVICE}/Predict")(rng.choices(bad, [5, 5, 1])[0])
                    counts["bad and answered"] += 1
                except grpc.RpcError:
                    counts["bad and refused"] += 1
            rows = rng.sample(range(len(texts)), rng.choice([1, 1, 8, 64]))
            try:
                answer = client.predict([texts[row] for row in rows])
            except (ConnectionError, RuntimeError) as error:
                when = "after SIGTERM" if stopping.is_set() else "too early"
                return counts + Counter([f"{type(error).__name__} {when}: {str(error)[-40:]}"])
            counts["right" if np.allclose(answer, expected[rows], atol=1e-4) else "wrong"] += 1


def main() -> None:
    """Prints the counts, and the server's memory after each new version."""
    own, stopping, memory = trained("waimai", TRAINING_ROWS), threading.Event(), []
    with (
        ThreadPoolExecutor(CLIENTS) as threads,
        running_server(own.export.parent) as (server, address, _),
    ):
        results = threads.map(functools.partial(call, own, address, stopping), range(CLIENTS))
        for version in range(2, 2 + VERSIONS):
            shutil.copytree(own.export, own.export.with_name(str(version)))
            time.sleep(SECONDS / VERSIONS)
            status = Path(f"/proc/{server.pid}/status").read_text("ascii")
            memory.append(int(re.search(r"VmRSS:\s*(\d+)", status)[1]) >> 10)
        stopping.set()
        server.terminate()
        print(f"Exit status {server.wait()}\n{server.stderr.read()}")
    print(f"{dict(sum(results, Counter()))}\nThe server's MB after each version: {memory}")
