#!/bin/sh
# Starts a stage's script: run.sh VERB SUBJECT [ARGUMENT...]
# It only chooses where the script runs. No stage depends on it, so set nothing here that could
# change a result: that belongs in src/numbench, which is fingerprinted.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
verb=$1
subject=$2
shift

if [ -n "${NUMBENCH_PYTHON:-}" ]; then python=$NUMBENCH_PYTHON
elif [ -z "${VIRTUAL_ENV:-}" ] && [ -x "$root/.venv/bin/python" ]; then python=$root/.venv/bin/python
# An experiment's copy of a workspace has no .venv, but DVC names the real one.
elif [ -z "${VIRTUAL_ENV:-}" ] && [ -x "${DVC_ROOT:-.}/${0%/*}/../.venv/bin/python" ]; then
    python=$(cd "${DVC_ROOT:-.}/${0%/*}/.." && pwd)/.venv/bin/python
else python=python3
fi
export PYTHONPATH="$root/src${PYTHONPATH:+:$PYTHONPATH}"
# Otherwise these scripts would hide a user's own module of the same name.
export PYTHONSAFEPATH=1

set -- "$root/stages/$verb.py" "$@"
if [ "$verb" = train ] && [ "${NUMBENCH_PROCESSES:-1}" -gt 1 ]; then
    set -- -m numbench.pipeline.runners.torchrun "$NUMBENCH_PROCESSES" "$@"
fi
if [ -n "${NUMBENCH_SLURM:-}" ]; then
    case $verb.$subject in
        train.* | predict.numerals | predict.untuned | predict.model | predict.tasks | predict.arms | predict.decoder | predict.pairs | predict.layers)
            set -- -m numbench.pipeline.runners.slurm "$python" "$@" ;;
    esac
fi
# Under DVC, a stage is forked from a server that has imported its libraries: see docs/reference/pipeline.md.
if [ "$1" != -m ] && [ -n "${DVC_STAGE:-}" ] && [ "${NUMBENCH_FORK:-1}" != 0 ]; then
    set -- -S -m numbench.pipeline.forks.client "$@"
fi
exec "$python" "$@"
