#!/bin/sh
# Runs a command against a private one-node Slurm on loopback: slurm.sh COMMAND...
# It needs root, and Debian's slurmctld, slurmd, slurm-client and munge.
set -eu
PATH=$PATH:/usr/sbin
home=$(mktemp -d)
chmod 755 "$home"
daemons=
stop() {
    scancel --user "$(id -un)" || true
    kill $daemons 2>/dev/null || true
    wait
    rm -rf "$home"
}
export SLURM_CONF="$home/slurm.conf"
trap stop EXIT
trap 'exit 130' INT TERM

set -- $(python3 -c "
import socket
held = [socket.create_server(('127.0.0.1', 0)) for _ in range(2)]
print(*(each.getsockname()[1] for each in held))") "$@"
cat > "$SLURM_CONF" <<CONF
ClusterName=numbench
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=$1
SlurmdPort=$2
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$home/munge.socket,cred_expire=10
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
KillWait=5
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=2
PartitionName=test Nodes=ALL Default=YES PriorityTier=1
PartitionName=urgent Nodes=ALL PriorityTier=2
CONF
shift 2

mkdir "$home/state" "$home/spool"
mungekey --create --keyfile "$home/munge.key"
munged --foreground --force --socket "$home/munge.socket" --key-file "$home/munge.key" \
    --pid-file "$home/munge.pid" --seed-file "$home/munge.seed" 2> "$home/munged.log" &
daemons=$!
sleep 1
slurmctld -D > "$home/slurmctld.log" 2>&1 &
daemons="$daemons $!"
slurmd -D > "$home/slurmd.log" 2>&1 &
daemons="$daemons $!"
tries=0
until [ "$(sinfo --noheader --partition test --format %t 2>/dev/null)" = idle ]; do
    tries=$((tries + 1))
    if [ $tries -gt 20 ]; then tail "$home"/*.log >&2; exit 1; fi
    sleep 1
done
"$@"
