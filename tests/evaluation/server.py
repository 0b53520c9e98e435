"""Times llama-server, asked for ten probabilities: python -m tests.evaluation.server PROGRAM"""

import json
import socket
import subprocess
import sys
import time
from statistics import median
from urllib.request import ProxyHandler, Request, build_opener

from willviz.bench import baselines
from willviz.engine.llama import hardware
from willviz.engine.llama import model as llama
from willviz.engine.llama.quantize import quantize
from willviz.storage import filler
from willviz.storage.models import install

ROUNDS, TOKENS = 5, 64


def served(port, ids, probabilities):
    body = {"prompt": ids, "n_predict": TOKENS, "n_probs": probabilities}
    body |= {"temperature": 0, "ignore_eos": True}
    request = Request(f"http://127.0.0.1:{port}/completion", json.dumps(body).encode())
    for _ in range(60):
        try:
            with build_opener(ProxyHandler({})).open(request) as reply:
                return json.load(reply)["timings"]["predicted_per_second"]
        except OSError:  # it is still loading
            time.sleep(1)
    raise SystemExit("llama-server didn't answer.")


def main():
    path, threads = (
        install.get("smollm2-135m", quantize, lambda progress: None),
        hardware.default_threads(),
    )
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [sys.argv[1], "-m", path, "--host", "127.0.0.1", "--port", port, "-t", threads]
    command += ["-c", 2048, "-np", 1, "-fa", "off", "--log-disable"]
    with subprocess.Popen(list(map(str, command))) as server, llama.load(path, 2048) as engine:
        bare = baselines.Bare(engine.model, 2048, flash=False)
        try:
            bare.use(threads)
            text = " ".join(block.text for pair in filler.exchanges() * 2 for block in pair)
            for length in (256, 1900):
                ids = engine.vocabulary.encode(text)[:length]
                bare.read(ids, 0)
                rounds = [
                    (served(port, ids, 10), served(port, ids, 0), bare.write(ids, TOKENS))
                    for _ in range(ROUNDS)
                ]
                own, ours = (median(each[0] / each[at] for each in rounds) for at in (1, 2))
                print(f"At {length}: {ours:.2f} of the bare loop, {own:.2f} of itself with none")
        finally:
            bare.free()
            server.terminate()


if __name__ == "__main__":
    main()
