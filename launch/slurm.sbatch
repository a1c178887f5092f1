#!/usr/bin/env bash
# Trains on several GPU nodes. NOT TRIED on a real cluster.
#
#   sbatch launch/slurm.sbatch --config=configs/paper.py --config.data_dir=DATA --workdir=DIR
#
# DIR must be on a file system that all nodes share. When the job is pre-empted or nears its
# time limit, SIGTERM saves the run, and the same command resumes it.
#
#SBATCH --job-name=hicarn
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --time=04:00:00
#SBATCH --signal=TERM@120
#SBATCH --requeue
set -euo pipefail

# JAX gives each task one GPU, so there are as many tasks as GPUs.
first_node=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | sed -n 1p)
port=$((20000 + SLURM_JOB_ID % 20000))
srun hicarn train --cluster=slurm --coordinator="$first_node:$port" --config.data.workers=6 "$@"
