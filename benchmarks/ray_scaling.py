"""One Ray replica against two, each on one core, and what a trial costs the driver.

python -m benchmarks.ray_scaling [--model NAME] [--trials N]

It starts Ray on this machine as `--ray local` does, and needs two idle cores. The exit status is 1
if the two runs' calls or probabilities differ.
"""

import argparse
import asyncio
import logging
import os
import pickle
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from paribus.models.cluster.layout import Layout
from paribus.records import Message, Options, Request, call_key
from paribus.run.pages import run_pages
from paribus.run.prepare import prepare
from paribus.store.study import Study
from tests.support.tiny_models import save_tiny

DRIVER_TRIALS = 2048


class Measured(NamedTuple):
    start_up: float
    trials_a_second: float
    driver_seconds: float
    """Of CPU, for a trial."""
    bytes_sent: float
    probabilities: dict[bytes, tuple[float, ...]]


def measure(name, replicas, trials, folder):
    """From the first trial to the last page, once every replica holds the weights."""
    options = {"model": f"hf:{name}", "trials": trials, "ray": "local"}
    [(experiment, played)] = prepare("choice", options)
    model, study = experiment.arm.model, Study(Path(tempfile.mkdtemp(dir=folder)))
    requests = [request for trial in played for request in trial.requests]

    async def warm():
        hellos = (Request((Message("user", f"{n}"),), Options(("1",))) for n in range(replicas))
        await asyncio.gather(*(model.answer([hello]) for hello in hellos))

    # Left to itself, a lone replica would take both cores.
    with patch("paribus.models.cluster.model.lay_out", lambda _: Layout(replicas, 1, False)):
        model.ready()
        began = time.perf_counter()
        asyncio.run(warm())
    with study.writing() as log:
        clock, cpu = time.perf_counter(), time.process_time()
        run_pages(experiment, study, log, lambda _: None)
        seconds, cpu = time.perf_counter() - clock, time.process_time() - cpu
        keys = [call_key(model.fingerprint, request) for request in requests]
        found = {key: log.reply(key)[0].probabilities for key in keys}
    batch = requests[: model.batch_size]
    size = len(pickle.dumps((batch, keys[: len(batch)]))) / len(batch)
    return Measured(clock - began, trials / seconds, cpu / trials, size, found)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--trials", type=int, default=256)
    args = parser.parse_args()
    logging.getLogger("paribus").setLevel(logging.ERROR)  # So few trials draw a warning.
    os.environ.update(PARIBUS_DEVICE="cpu", PARIBUS_DTYPE="float32")
    print(f"{args.model}, {args.trials} trials. Load at the start: {os.getloadavg()[0]:.1f}\n")
    with tempfile.TemporaryDirectory() as folder:
        one, two = (measure(args.model, replicas, args.trials, folder) for replicas in (1, 2))
        # With a model that costs next to nothing, the driver's idle threads count for little.
        driver = measure(save_tiny(Path(folder, "tiny"), context=2048), 2, DRIVER_TRIALS, folder)
    print("| Replicas | Trials a second | Seconds to start |\n|---|---|---|")
    for replicas, run in ((1, one), (2, two)):
        print(f"| {replicas} | {run.trials_a_second:.2f} | {run.start_up:.0f} |")
    print(f"\nTwo are {two.trials_a_second / one.trials_a_second:.2f} times as fast as one.")
    print(
        f"A trial costs the driver {driver.driver_seconds * 1e3:.2f} CPU ms, and sends "
        f"{driver.bytes_sent:.0f} bytes: at most {1 / driver.driver_seconds:,.0f} trials a second."
    )
    if one.probabilities.keys() != two.probabilities.keys():
        sys.exit("The two runs made different calls.")
    gap = np.abs([np.subtract(p, two.probabilities[key]) for key, p in one.probabilities.items()])
    print(f"The runs made the same calls, and their probabilities are within {gap.max():.1e}.")
    sys.exit(int(gap.max() > 1e-4))


if __name__ == "__main__":
    main()
