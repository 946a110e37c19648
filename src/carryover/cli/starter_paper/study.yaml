# A small paper, with budgets that end in a few minutes.
#   carryover run study.yaml      trains, and writes results/study/
#   pdflatex paper.tex            twice, for the references
# After an edit, only what the edit changed is trained again.

title: Staying close to the source policy on a heavier robot
venue: neurips                    # sets the size of the figures
seeds: 5
baseline: scratch                 # what the differences refer to

transfer:
  source_steps: 100k              # 1M gives a good source policy
  target_steps: 50k
  evaluation: {points: 10, episodes: 2}
  tasks:
    heavy:
      name: Heavy cheetah         # any text; the label `heavy` names folders and macros
      robot: HalfCheetah-v5
      shift: {total_mass: x1.5}
  methods:
    scratch: {name: PPO from scratch}
    warm-start: {name: Fine-tuning}
    ours: {kind: "method:StayClose", name: StayClose (ours), weight: 0.1}
    # theirs: {kind: external, curves: theirs.csv}    # columns: task, seed, steps, return

claims:
  faster: {method: ours, beats: scratch, metric: area}

figures:
  curves: {kind: learning-curves, methods: [ours, warm-start, scratch]}
  gap:
    scalars: [gap]                # what the method's `after_update` gives
    y_label: Squared gap
    title: Distance from the source policy's actions
