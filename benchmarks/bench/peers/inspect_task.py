"""The prompts as an Inspect task, scored by one regular expression."""

from inspect_ai import Task, task
from inspect_ai.dataset import FieldSpec, json_dataset
from inspect_ai.scorer import pattern
from inspect_ai.solver import generate


@task
def picks(prompts):
    dataset = json_dataset(prompts, FieldSpec(input="prompt", target="target"))
    return Task(dataset=dataset, solver=generate(), scorer=pattern(r"([1-4])"))
