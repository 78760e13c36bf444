# Pretrained models on the number skills. Nothing is trained, and no corpus is downloaded.
root: ../../
title: "Number skills of pretrained models"
seeds: [0]

evaluation:
  tasks: [skills, skills/add/separators, skills/larger/separators]
  models:
    smollm2_135m: {model: HuggingFaceTB/SmolLM2-135M-Instruct, revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac, max_tokens: 512, threads: 1}
    smollm2_360m: {model: HuggingFaceTB/SmolLM2-360M-Instruct, revision: a10cc1512eabd3dde888204e902eca88bddb4951, max_tokens: 512, precision: bfloat16, threads: 1}
    smollm2_1700m: {model: HuggingFaceTB/SmolLM2-1.7B-Instruct, revision: 31b70e2e869a7173562077fd711b654946d38674, max_tokens: 512, precision: bfloat16, threads: 1}
    gpt2: {model: openai-community/gpt2, revision: 607a30d783dfa663caf39e06633721c8d4cfcd7e, max_tokens: 512, threads: 1}
    pythia_70m: {model: EleutherAI/pythia-70m, revision: a39f36b100fe8a5377810d56c3f4789b9c53ac42, max_tokens: 512, threads: 1}
    flan_t5_base: {model: google/flan-t5-base, revision: 7bcac572ce56db69c1ea7c8af255c5d7c9672fc2, max_tokens: 512, precision: bfloat16, threads: 1}
    smollm2_135m_chat: {model: HuggingFaceTB/SmolLM2-135M-Instruct, revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac, max_tokens: 512, threads: 1, style: chat}
    # Start its server first: docs/results/models.md says how.
    smollm2_135m_served: {model: HuggingFaceTB/SmolLM2-135M-Instruct, url: "http://127.0.0.1:8000/v1", max_tokens: 64}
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
