# Number losses and encodings in decoders, on generated sums. docs/reference/decoders.md explains each key.
root: ../../
title: "Number losses and encodings in decoders"
seeds: [0, 1, 2, 3, 4]

decoders:
  # On a CPU without bfloat16 instructions, `precision: auto` is several times faster.
  training: {learning_rates: [1e-3, 2e-3], precision: bfloat16, threads: 1}
  methods:
    cel_digits: {}
    ntl_digits: {loss: {weight: [0.3, 1]}}
    soft_digits: {loss: {weight: [0.1, 0.3]}, rivals: [ntl_digits]}
    ln_digits: {}
    cel_reversed: {}
    cel_groups: {}
    cel_coupled: {}
    coupled_wide: {method: cel_coupled, encoding: {ring: 102}}
    cel_local: {rivals: [cel_coupled]}
    cel_xval: {}
    cel_fone: {}
    cel_bits: {}
  tasks:
    add_long:
      train: [long/add]
      digits: 6
      test_digits: 1000
      examples: 128000
      model: {config: {n_positions: 3072}}
      methods: [cel_digits, cel_reversed, cel_groups, cel_coupled, coupled_wide, cel_local]
    subtract_long:
      train: [long/subtract]
      digits: 6
      test_digits: 1000
      examples: 128000
      model: {config: {n_positions: 3072}}
      methods: [cel_digits, cel_reversed, cel_groups, cel_coupled, cel_local]
    multiply_long:
      train: [long/multiply]
      digits: 6
      test_digits: 12
      examples: 192000
      training: {learning_rates: [2e-3, 4e-3]}
      methods: [cel_digits, cel_reversed, cel_local]
    add:
      train: [drills/add]
      digits: 6
      padded: true
      examples: 160000
      methods: [cel_digits, ntl_digits, soft_digits, ln_digits, cel_xval, cel_fone, cel_bits]
    compare:
      train: [drills/compare]
      digits: 6
      padded: true
      examples: 96000
      methods: [cel_digits, ntl_digits, cel_local, cel_fone]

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
