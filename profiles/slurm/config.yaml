# carryover run STUDY.yaml -- --workflow-profile slurm
# Add your cluster's names with: --default-resources slurm_partition=NAME slurm_account=NAME
executor: slurm
jobs: 200
latency-wait: 60
# Runs of under a minute share a job, eight at a time. Each rule asks for its own memory and time.
group-components:
  short_train_source: 8
  short_transfer: 8
  short_meta: 8
keep-going: true
scheduler: greedy
rerun-triggers: mtime
nolock: true
ignore-incomplete: true
drop-metadata: true
