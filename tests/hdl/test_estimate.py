import subprocess
import sys

TABLES = """
import random
from bitbeast_hdl.exports.estimate import _table
rng = random.Random(0)
for _ in range(50):
    print(_table(tuple(rng.choice([None, rng.randrange(256)]) for _ in range(100)), 8))
"""


def test_a_table_with_unused_entries_has_one_estimate_in_every_process():
    first, second = (subprocess.check_output([sys.executable, "-c", TABLES]) for _ in range(2))
    assert first == second
