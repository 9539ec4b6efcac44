"""A real Ray cluster on this machine, which talks to no other."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

_ON_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}


@contextmanager
def local_cluster(nodes: int) -> Iterator[str]:
    """Yields its address. Each node has one core. Enter it before anything imports Ray."""
    os.environ.update(_ON_LOOPBACK)
    import ray
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "object_store_memory": 100_000_000, "node_ip_address": "127.0.0.1"}

    # Even with its dashboard and statistics off, that process asks the clouds' metadata services
    # where it runs, and tells Ray's makers that statistics are off.
    with patch("ray._private.node.Node.start_api_server"):
        cluster = Cluster(initialize_head=True, head_node_args=node | {"no_monitor": True})

    try:
        for _ in range(nodes - 1):
            cluster.add_node(**node)
        yield cluster.address
    finally:
        ray.shutdown()
        cluster.shutdown()
