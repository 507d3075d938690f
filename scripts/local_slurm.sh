#!/usr/bin/env bash
# Run a command against a real one-node Slurm on loopback, and stop Slurm when it ends:
#   scripts/local_slurm.sh repro train -m seed=0,1 hydra/launcher=submitit_slurm
# Needs Debian's slurmctld, slurmd, slurm-client and munge, and root.
set -euo pipefail
PATH=$PATH:/usr/sbin
dir=$(mktemp -d)
chmod 755 "$dir"
mkdir "$dir/state" "$dir/spool"
read -r controller_port node_port < <(python3 -c '
import socket
with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
    print(a.getsockname()[1], b.getsockname()[1])')

export SLURM_CONF=$dir/slurm.conf
cat > "$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$controller_port
SlurmdPort=$node_port
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$dir/munge.sock,cred_expire=5
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/ctld.pid
SlurmdPidFile=$dir/d.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=main Nodes=ALL Default=YES State=UP
CONF

stop() {
  timeout 10 scancel --partition main 2> /dev/null || true
  kill $(jobs -p) 2> /dev/null || true
  # slurmd waits for its job steps, and one of them can get stuck.
  for _ in $(seq 100); do [ -z "$(jobs -pr)" ] && break || sleep 0.1; done
  kill -KILL $(jobs -pr) 2> /dev/null || true
  rm -rf "$dir"
}
trap stop EXIT

(umask 077 && head -c 128 /dev/urandom > "$dir/munge.key")
munged -F -f --key-file "$dir/munge.key" --socket "$dir/munge.sock" \
  --pid-file "$dir/munge.pid" --seed-file "$dir/munge.seed" > "$dir/munge.log" 2>&1 &
for _ in $(seq 100); do [ -S "$dir/munge.sock" ] && break || sleep 0.1; done
slurmctld -D > "$dir/ctld.log" 2>&1 &
slurmd -D -N localhost > "$dir/d.log" 2>&1 &

for _ in $(seq 60); do
  if [ "$(sinfo --noheader --format %t 2> /dev/null)" = idle ]; then
    "$@"
    exit
  fi
  sleep 0.5
done
echo "Slurm did not start:" >&2
tail -n 5 "$dir"/*.log >&2
exit 1
