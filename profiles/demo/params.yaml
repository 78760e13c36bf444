# Generated corpora with known answers: a first run that downloads no corpus.
root: ../../
title: "The demo: every study on generated data"
seeds: [0]

encoders:
  tiny: {model: google/bert_uncased_L-2_H-128_A-2, revision: 30b0a37ccaaa32f332884b96992754e246e48c5f}
encoder_folders: {}

corpora:
  facts: {sources: [facts], note: "fixed facts and log-normal quantities"}
  larger: {sources: [larger], content: labels, note: "the label lies in the numbers"}
  topic: {sources: [topic], content: labels, note: "the label lies in the words"}
  winner: {sources: [winner], content: questions, note: "who won, from two scores"}
files: {}

prediction:
  encoders: [tiny]
  training: {learning_rate: 1e-3, epochs: 3, batch_size: 32, window: 64, threads: 1}
  corpora:
    facts: {}
  untuned: [mwp]
  methods:
    cel: {}
    ln: {}
    reg: {}
    hybrid: {}
  own_methods: {}
  median_decoding: [cel, hybrid]
  baselines: [mode, median, copy]
  train_on_validation: false

masking:
  encoders: [tiny]
  token: <NUM>
  training: {learning_rate: 3e-4, epochs: 4, batch_size: 32, window: 64, threads: 1}
  corpora:
    larger: {}
    topic: {epochs: 2}
    winner: {}
  train_arms: {num: {}, mask: {}}
  test_arms: [num, mask]
  baselines: [majority, digit_count, tfidf]
  transfers: {}

extrapolation:
  encoders: [tiny]
  token: <NUM>
  training: {}
  corpora: {}
  train_arms: {num: {}}
  test_arms: [num, beyond]

decoders:
  model: {config: {n_layer: 1, n_embd: 64}}
  training: {learning_rate: 3e-3, threads: 1}
  tasks:
    add: {train: [drills/add], digits: 2, padded: true, examples: 32000, limit: 300}
  methods:
    cel_digits: {}
    ntl_digits: {}
    cel_fone: {}

outside: {}
