import os

from hypothesis import settings

# The references are float32 on the CPU, and small inputs only spin on more threads.
os.environ |= {"PARIBUS_DEVICE": "cpu", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
os.environ.pop("PARIBUS_DTYPE", None)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
