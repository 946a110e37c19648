# The runs of `carryover run paper --only fat-walker`, in a folder of their own.
part_of: paper.yaml
tasks: [fat-walker]
