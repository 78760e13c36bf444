# Number losses and encodings in decoders, on generated sums. docs/decoders.md explains each key.
root: ../../
title: "Number losses and encodings in decoders"
seeds: [0, 1, 2, 3, 4]

decoders:
  # On a CPU without bfloat16 instructions, `precision: auto` is several times faster.
  training: {learning_rates: [1e-3, 2e-3], precision: bfloat16, threads: 1}
  methods:
    cel_digits: {}
    ntl_digits: {}
    soft_digits: {}
    ln_digits: {}
    cel_reversed: {}
    cel_groups: {}
    cel_coupled: {}
    cel_xval: {}
    cel_fone: {}
    cel_bits: {}
  tasks:
    add: {train: [drills/add], digits: 6, padded: true, examples: 160000}
    multiply: {train: [drills/multiply], digits: 3, padded: true, examples: 64000}
    compare: {train: [drills/compare], digits: 6, padded: true, examples: 32000}
    add_unpadded:
      train: [drills/add]
      digits: 6
      examples: 160000
      methods: [cel_digits, cel_coupled, cel_fone]
    skills:
      model: {name: HuggingFaceTB/SmolLM2-135M-Instruct, revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac}
      train: [skills/add, skills/subtract, skills/multiply, skills/larger, skills/percent]
      tests: [svamp]
      digits: 4
      examples: 1600
      validation: 200
      limit: 200
      training: {learning_rates: [1e-4, 3e-4]}
      seeds: [0, 1, 2]
      methods: [cel_digits, ntl_digits]

encoders: {}
encoder_folders: {}
corpora: {}
files: {}

prediction:
  encoders: []
  training: {}
  corpora: {}
  untuned: []
  methods: {}
  own_methods: {}
  median_decoding: []
  baselines: []
  train_on_validation: false

masking:
  encoders: []
  token: <NUM>
  training: {}
  corpora: {}
  train_arms: {num: {}}
  test_arms: [num]
  baselines: []
  transfers: {}

extrapolation:
  encoders: []
  token: <NUM>
  training: {}
  corpora: {}
  train_arms: {num: {}}
  test_arms: [num, beyond]

outside: {}
