"""Gymnasium's classic environments, with every default, over five seeds."""

import tempfile

import bitbeast

ENVIRONMENTS = [
    ("Pendulum-v1", 4),
    ("MountainCarContinuous-v0", 4),
    ("CartPole-v1", 4),
    ("CartPole-v1", 2),
    ("Acrobot-v1", 4),
]

for name, bits in ENVIRONMENTS:
    for seed in range(5):
        with tempfile.TemporaryDirectory() as folder:
            run = bitbeast.evolve(f"gym:{name}", folder, bits=bits, seed=seed, jobs=1)
        print(
            f"{name} at {bits} bits, seed {seed}: {run['score']:.1f} in {run['seconds']:.0f} s",
            flush=True,
        )
