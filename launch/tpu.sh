#!/usr/bin/env bash
# Trains on every host of a Cloud TPU slice. NOT TRIED on a real one.
#
#   launch/tpu.sh NAME ZONE --config=configs/paper.py --config.data_dir=DATA --workdir=DIR
#
# Each host needs the project in ~/hicarn-jax, after `pip install ".[train]" "jax[tpu]"`, and
# DATA and DIR on a shared file system such as Filestore. Run it again to resume.
set -euo pipefail
name=$1 zone=$2
shift 2

first_host=$(gcloud compute tpus tpu-vm describe "$name" --zone="$zone" \
  --format='value(networkEndpoints[0].ipAddress)')
gcloud compute tpus tpu-vm ssh "$name" --zone="$zone" --worker=all --command="
  cd ~/hicarn-jax && python3 -m hicarn_jax train --cluster=tpu --coordinator=$first_host:8476 \
    --config.model.dtype=bfloat16 $(printf '%q ' "$@")"
