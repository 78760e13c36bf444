# What tokens and hidden states hold: of pretrained models, and of a small encoder under two losses.
root: ../../
title: "What tokens and hidden states hold of numbers"
seeds: [0, 1, 2, 3, 4]

probes:
  digits: 3
  models:
    bert: {model: google-bert/bert-base-uncased, revision: 86b5e0934494bd15c9632b12f734a8a67f723594, threads: 1}
    roberta: {model: FacebookAI/roberta-base, revision: e2da8e2f811d1448a5b465c236feacd80ffbac7b, threads: 1}
    gpt2: {model: openai-community/gpt2, revision: 607a30d783dfa663caf39e06633721c8d4cfcd7e, threads: 1}
    smollm2_135m: {model: HuggingFaceTB/SmolLM2-135M-Instruct, revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac, threads: 1}
    smollm2_360m: {model: HuggingFaceTB/SmolLM2-360M-Instruct, revision: a10cc1512eabd3dde888204e902eca88bddb4951, threads: 1}
    smollm2_1700m: {model: HuggingFaceTB/SmolLM2-1.7B-Instruct, revision: 31b70e2e869a7173562077fd711b654946d38674, threads: 1}
  trained_on: {wp: {}, ft: {}}
  files: {}

encoders:
  tiny: {model: google/bert_uncased_L-2_H-128_A-2, revision: 30b0a37ccaaa32f332884b96992754e246e48c5f}
encoder_folders: {}

corpora:
  wp: {sources: [drop_sample], note: "a sample, the passages of a fifth of DROP", marks: [sample]}
  ft: {sources: [finnum], split: given, entities: decoded}
files: {}

# As in the root.
prediction:
  encoders: [tiny]
  training: {learning_rate: 5e-4, epochs: 3, batch_size: 32, window: 128, threads: 1}
  corpora:
    wp: {masks_per_pass: 8, batch_size: 8}
    ft: {}
  untuned: []
  methods:
    cel: {}
    ln: {}
  own_methods: {}
  median_decoding: []
  baselines: [mode]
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
