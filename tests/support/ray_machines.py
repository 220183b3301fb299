"""Two Ray nodes on loopback, each claiming a GPU, until standard input closes.

Prints the head's address, and the process id of each node's raylet.
"""

import sys

from ray.cluster_utils import Cluster

if __name__ == "__main__":
    cluster = Cluster()
    each = {"node_ip_address": "127.0.0.1", "num_gpus": 1, "include_dashboard": False}
    nodes = [cluster.add_node(resources={"TPU": 0}, **each) for _ in range(2)]
    raylets = (node.all_processes["raylet"][0].process.pid for node in nodes)
    print(cluster.address, *raylets, flush=True)
    sys.stdin.read()
    cluster.shutdown()
