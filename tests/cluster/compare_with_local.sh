#!/usr/bin/env bash
# Runs the demo and a survey on a Slurm of its own, then locally, and compares them. The cluster has
# two nodes of 4 CPUs and 8 GB, and the submitting host claims 64 CPUs. Arguments go to both runs.
# The cluster lives in a private network namespace, and everything is removed afterwards, unless
# KEEP names a folder for the two studies and their logs. A second run with that folder resumes.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
python=${PYTHON:-$root/.venv/bin/python}
system_config=/etc/slurm/slurm.conf # the executor plugin drops SLURM_CONF, so it must be here

for program in slurmctld slurmd sbatch munged ip nsenter; do
  command -v "$program" >/dev/null ||
    { echo "Install slurmctld, slurmd, slurm-client, munge and iproute2." >&2; exit 1; }
done
[ "$(id -u)" = 0 ] || { echo "Starting Slurm needs root." >&2; exit 1; }
[ ! -e $system_config ] || { echo "$system_config exists; use a machine without Slurm set up." >&2; exit 1; }

scratch=$(mktemp -d)
studies=$(realpath -m "${KEEP:-$scratch}")
namespace=earmark-$$
inside() { nsenter --net="/run/netns/$namespace" "$@"; }
stop() {
  for file in "$scratch"/*.pid; do [ ! -f "$file" ] || kill "$(cat "$file")" || true; done
  sleep 1
  ip netns delete "$namespace" || true
  rm -rf $system_config "$scratch"
}
trap stop EXIT

chmod 755 "$scratch"
mkdir -p "$scratch/state" "$studies"/{cluster,local} "$(dirname $system_config)"
host=$(hostname -s)
cat >"$scratch/slurm.conf" <<CONFIG
ClusterName=earmark
SlurmctldHost=$host(127.0.0.1)
SlurmUser=root
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/munge
AuthInfo=socket=$scratch/munge.socket
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool-%n
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd-%n.pid
SlurmctldLogFile=$scratch/slurmctld.log
SlurmdLogFile=$scratch/slurmd-%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
ReturnToService=2
JobCompType=jobcomp/filetxt
JobCompLoc=$studies/jobs.log
EnforcePartLimits=ALL
NodeName=DEFAULT CPUs=4 RealMemory=7500 State=UNKNOWN
NodeName=node1 NodeHostname=$host NodeAddr=127.0.0.1 Port=6821
NodeName=node2 NodeHostname=$host NodeAddr=127.0.0.1 Port=6822
PartitionName=main Nodes=ALL Default=YES LLN=YES MaxTime=INFINITE State=UP
CONFIG
ln -s "$scratch/slurm.conf" $system_config

ip netns add "$namespace"
inside ip link set lo up
inside ip address add 127.0.0.2/8 dev lo
mungekey --create --keyfile "$scratch/munge.key"
inside munged --key-file "$scratch/munge.key" --socket "$scratch/munge.socket" \
  --pid-file "$scratch/munge.pid" --log-file "$scratch/munge.log" --seed-file "$scratch/munge.seed"
inside slurmctld
inside slurmd -N node1
inside slurmd -N node2

[ -d "$studies/season" ] || (cd "$root/tests" && "$python" -c '
import sys, made, pathlib
for day in range(12):
    night = made.scene(90, [(at, made.sound("whistle", day + at)) for at in range(1, 89, 9 + day)])
    made.write(pathlib.Path(sys.argv[1], f"site{day % 3}/202701{day + 10}_235930.wav"), night)
' "$studies/season")
for place in cluster local; do
  sed /^published:/d "$root/config.yaml" - >"$studies/$place/config.yaml" <<CONFIG
surveys:
  survey: {recordings: ../season, model: "$root/tests/fixtures/format1-sep.earmark"}
CONFIG
done

large_login_node='
import snakemake.cli, earmark.cli
snakemake.cli.available_cpu_count = lambda: 64
earmark.cli.main()'
# Slurm refuses a job that fits neither node. It keeps no accounts, so job states come from squeue.
(cd "$studies/cluster" && inside "$python" -c "$large_login_node" run "$@" --profile slurm \
  --slurm-status-command squeue --slurm-no-account --slurm-init-seconds-before-status-checks 2 \
  --seconds-between-status-checks 2)
(cd "$studies/local" && "$python" -m earmark run "$@")

echo "Submissions, by state, node and CPUs:"
sed -E 's/.*(JobState=\S+).* (NodeList=\S+).* (ProcCnt=\S+).*/\1 \2 \3/' "$studies/jobs.log" |
  sort | uniq -c
for node in node1 node2; do
  grep -q "NodeList=$node " "$studies/jobs.log" || { echo "No job ran on $node." >&2; exit 1; }
done
if grep -v JobState=COMPLETED "$studies/jobs.log"; then
  echo "These submissions failed, which a retry has hidden." >&2
  exit 1
fi

cd "$studies/local"
shopt -s nullglob
files=(results/*/*/{metrics,events,recordings,counts}.csv)
for file in "${files[@]:?there are no results to compare}"; do
  cmp "$file" "../cluster/$file"
  echo "Equal: $file"
done
