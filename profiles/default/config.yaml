cores: all
keep-going: true
scheduler: greedy
# File names decide what is stale, and the store makes writes atomic and holds its own locks.
rerun-triggers: mtime
nolock: true
ignore-incomplete: true
drop-metadata: true
