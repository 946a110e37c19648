# The runs of `carryover run paper --only fat-cheetah --only crippled-cheetah`, in a folder of their own.
part_of: paper.yaml
tasks: [fat-cheetah, crippled-cheetah]
