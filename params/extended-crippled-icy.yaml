# The runs of `carryover run extended --only crippled-cheetah --only icy-cheetah`, in a folder of their own.
part_of: extended.yaml
tasks: [crippled-cheetah, icy-cheetah]
