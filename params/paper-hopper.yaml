# The runs of `carryover run paper --only grippy-hopper`, in a folder of their own.
part_of: paper.yaml
tasks: [grippy-hopper]
