# The runs of `paper` on one robot, with their control, in a folder of their own.
part_of: paper.yaml
tasks: [grippy-hopper, hopper]
