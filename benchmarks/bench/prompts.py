"""Prints the requests of `choice`'s first N trials, one a line, as they go to the server."""

import json
import sys

from paribus.run.dry_run import play
from paribus.run.prepare import prepare

options = {"model": "openai:mock@http://127.0.0.1/v1", "trials": int(sys.argv[1])}
((experiment, _),) = prepare("choice", options)
for block in experiment.design.blocks():
    for trial in block:
        (request,) = play(experiment, trial).requests
        print(json.dumps(experiment.arm.model.dialect.body(request)))
