"""Each peer from PyPI, in an environment of its own, and kept off the network when it runs."""

import subprocess
import sys

PEERS = {
    "lm-eval": ("torch==2.13.0", "lm-eval[hf,api]==0.4.13"),
    "inspect": ("inspect-ai==0.3.298", "openai"),
}
OFFLINE = {
    "DO_NOT_TRACK": "1",
    "HF_DATASETS_OFFLINE": "1",
    "HF_EVALUATE_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
    "WANDB_MODE": "disabled",
}


def peer_python(bench, peer):
    home, wanted = bench.folder / peer, "\n".join(PEERS[peer])
    python, installed = home / "bin" / "python", home / "installed.txt"
    if not (installed.is_file() and installed.read_text() == wanted):
        print(f"Installing {peer} into {home}", file=sys.stderr)
        if not python.exists():
            subprocess.run([sys.executable, "-m", "venv", home], check=True)
        quiet = ("-qq", "--no-compile", "--disable-pip-version-check")
        subprocess.run([python, "-m", "pip", "install", *quiet, *PEERS[peer]], check=True)
        installed.write_text(wanted)
    return python
