"""Joins this process to others, so that one run uses the devices of all."""

import jax

from hicarn_jax.common.errors import InputError

_DETECTORS = {"slurm": "slurm", "tpu": None}  # JAX tells TPU VMs from GKE pods by itself


def join_hosts(
    *,
    coordinator: str | None = None,
    num_processes: int | None = None,
    process_id: int | None = None,
    cluster: str | None = None,
) -> None:
    """Call it before any other use of JAX. With no arguments it does nothing.

    `coordinator` is process 0's HOST:PORT, and the only address that it listens on. `cluster`
    is `slurm` or `tpu`, to have the number and id of processes detected.
    """
    if cluster is None and (coordinator, num_processes, process_id) == (None, None, None):
        return
    if cluster is not None and cluster not in _DETECTORS:
        raise InputError(f"the cluster is slurm or tpu, not {cluster!r}.")
    if not coordinator or not coordinator.rpartition(":")[2].isdigit() or ":" not in coordinator:
        raise InputError("several hosts need --coordinator=HOST:PORT, the address of process 0.")
    if cluster is None and not (num_processes and process_id in range(num_processes)):
        raise InputError("give --num_processes, and a --process_id from 0 up; or else --cluster.")
    # JAX would otherwise take SIGTERM for itself, and the trainer could not save on it.
    jax.config.update("jax_enable_preemption_service", False)
    try:
        jax.distributed.initialize(
            coordinator,
            num_processes,
            process_id,
            cluster_detection_method=_DETECTORS[cluster] if cluster else "deactivate",
            coordinator_bind_address=coordinator,
        )
    except (ValueError, KeyError) as error:
        raise InputError(f"this does not look like a {cluster} job ({error}).") from error
