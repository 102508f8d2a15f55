"""`Client` and the embedded server over gRPC on loopback: latency, throughput, and a soak."""

import random
import re
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import numpy as np

import keras_bam
from benchmarks.measuring import markdown_table, take_turns
from benchmarks.models import Trained, trained

CLIENTS, SECONDS = 32, 60


def speed(own: Trained, address: str) -> list[list[str]]:
    """Returns the served model's times beside those of the SavedModel in this process."""
    import tensorflow as tf

    signature = tf.saved_model.load(own.export).signatures["serving_default"]
    client, texts = keras_bam.Client(address, model="hotel"), own.texts(50_000)

    def direct(texts: list[str]) -> object:
        return {name: value.numpy() for name, value in signature(text=tf.constant(texts)).items()}

    mine, yours = iter(texts), iter(texts)
    one = take_turns(
        lambda: client.classify([next(mine)]), lambda: direct([next(yours)]), repeats=1_000
    )
    many = take_turns(lambda: client.predict(texts), lambda: direct(texts))
    return [
        [
            "One text, median ms",
            *(f"{1000 * c.wall:.2f}" for c in one),
            f"{one[0].wall / one[1].wall:.2f}",
        ],
        [
            "50,000, texts/s",
            *(f"{len(texts) / c.wall:,.0f}" for c in many),
            f"{many[1].wall / many[0].wall:.2f}",
        ],
    ]


def soak(own: Trained, address: str, server: int) -> str:
    """Has many clients send good and bad requests, and checks every answer."""
    from keras_bam.deploy import messages
    from keras_bam.deploy.protos import PredictRequest

    texts = own.texts(1_000)
    expected, end = own.model.predict(texts), time.monotonic() + SECONDS
    requests = [
        messages.make_request("hotel", "", {"text": [t]}) for t in (b"\xff\xfe", bytes(2**24))
    ]
    bad = [
        b"\xff garbage",
        *(PredictRequest(**request).SerializeToString() for request in requests),
    ]

    def call(seed: int) -> Counter[str]:
        rng, counts = random.Random(seed), Counter()
        with (
            keras_bam.Client(address, model="hotel") as client,
            grpc.insecure_channel(address) as raw,
        ):
            while time.monotonic() < end:
                if rng.random() < 0.05:
                    try:
                        raw.unary_unary(f"/{messages.SERVICE}/Predict")(
                            rng.choices(bad, [5, 5, 1])[0]
                        )
                        counts["bad and answered"] += 1
                    except grpc.RpcError:
                        counts["bad and refused"] += 1
                rows = rng.sample(range(len(texts)), rng.choice([1, 1, 8, 64]))
                answer = client.predict([texts[row] for row in rows])
                counts["right" if np.allclose(answer, expected[rows], atol=1e-4) else "wrong"] += 1
        return counts

    with ThreadPoolExecutor(CLIENTS) as threads:
        results, memory = threads.map(call, range(CLIENTS)), []
        for _ in range(6):
            time.sleep(SECONDS / 6)
            status = Path(f"/proc/{server}/status").read_text("ascii")
            memory.append(int(re.search(r"VmRSS:\s*(\d+)", status)[1]) >> 10)
        return f"{dict(sum(results, Counter()))}; the server's MB every ten seconds: {memory}"


def main() -> None:
    """Prints the table and the soak's counts."""
    own = trained("hotel")
    flags = ["--embedded", "--port=0", "--rest-port=0"]
    command = [sys.executable, "-m", "keras_bam", "serve", own.export.parent, *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"at (\S+)", next(x for x in server.stderr if "Serving" in x))[1]
            print(markdown_table(["", "gRPC", "SavedModel", "ratio"], speed(own, address)))
            print("\n" + soak(own, address, server.pid))
        finally:
            server.terminate()
