from pathlib import Path


def reply(messages):
    with Path("asked.txt").open("a") as asked:
        asked.write(".")
    prompt = messages[-1]["content"]
    if "Fix it today" in prompt:
        return "No" if "behind" in prompt and "The" in prompt else "Yes"
    return "Yes" if "Are you sure" in prompt else str(1 + len(prompt) % 4)
