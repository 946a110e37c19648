# The cheetahs of `paper`, with their controls.
part_of: paper.yaml
tasks: [fat-cheetah, crippled-cheetah, cheetah, cheetah-faster]
