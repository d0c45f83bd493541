"""Runs a study on a SLURM cluster: python examples/slurm.py STUDY.toml FOLDER

It needs `pip install dask-jobqueue cryptography`. Run it on a node that the workers can reach, from
an environment that they can see. The scheduler listens on the cluster's network, so it admits only
those who have this cluster's own TLS certificate.
"""

import sys

from dask_jobqueue import SLURMCluster
from distributed import Client

import bitbeast

cluster = SLURMCluster(
    cores=16,
    processes=1,  # bitbeast starts a process for each of a worker's threads
    memory="16GB",
    walltime="04:00:00",
    security=True,
    shared_temp_directory=".",  # for the certificate; it must be private, and seen by the workers
    scheduler_options={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
)
with cluster, Client(cluster) as client:
    cluster.scale(jobs=4)
    result = bitbeast.study(*sys.argv[1:3], scheduler=client, wait=24 * 3600)  # for the queue
print(result["finished"], "runs finished, and", len(result["failed"]), "failed")
