#!/bin/sh
# Runs a stage on the code that DVC tracks for it: run.sh VERB [ARGUMENT...]
# What is chosen here comes from the environment, so it never changes dvc.lock.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
verb=$1
shift

if [ -n "${NUMBENCH_PYTHON:-}" ]; then python=$NUMBENCH_PYTHON
elif [ -z "${VIRTUAL_ENV:-}" ] && [ -x "$root/.venv/bin/python" ]; then python=$root/.venv/bin/python
else python=python3
fi
export PYTHONPATH="$root/src${PYTHONPATH:+:$PYTHONPATH}"
# Left to itself, transformers fetches code from the Hub and runs it, once a model trains on a GPU.
export USE_HUB_KERNELS=NO

set -- "$root/stages/start.py" "$root/stages/$verb.py" "$@"
if [ "$verb" = train ] && [ "${NUMBENCH_PROCESSES:-1}" -gt 1 ]; then
    set -- -m torch.distributed.run --standalone --local-addr 127.0.0.1 \
        --nproc-per-node "$NUMBENCH_PROCESSES" "$@"
fi
if [ -n "${NUMBENCH_SLURM:-}" ] && { [ "$verb" = train ] || [ "$verb" = predict ]; }; then
    set -- -m numbench.workspace.slurm "$python" "$@"
fi
exec "$python" "$@"
