# The runs of `carryover run extended --only fat-cheetah`, in a folder of their own.
part_of: extended.yaml
tasks: [fat-cheetah]
