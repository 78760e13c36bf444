# Pretrained models on word problems, as they are and with their numbers changed. Nothing is trained.
root: ../../
title: "Word problems with their numbers changed"
seeds: [0]

evaluation:
  tasks: []
  models:
    smollm2_135m: {model: HuggingFaceTB/SmolLM2-135M-Instruct, revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac, max_tokens: 512, precision: bfloat16, threads: 1, more_tasks: [svamp/all]}
    smollm2_360m: {model: HuggingFaceTB/SmolLM2-360M-Instruct, revision: a10cc1512eabd3dde888204e902eca88bddb4951, max_tokens: 512, precision: bfloat16, threads: 1, more_tasks: [svamp/all]}
    smollm2_1700m: {model: HuggingFaceTB/SmolLM2-1.7B-Instruct, revision: 31b70e2e869a7173562077fd711b654946d38674, max_tokens: 512, precision: bfloat16, threads: 1, limit: 250, more_tasks: [svamp/all]}
    # Longer problems, and so a smaller sample.
    smollm2_1700m_long: {model: HuggingFaceTB/SmolLM2-1.7B-Instruct, revision: 31b70e2e869a7173562077fd711b654946d38674, max_tokens: 512, precision: bfloat16, threads: 1, limit: 80, more_tasks: [gsm8k/all, tatqa/all]}
  files: {}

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
