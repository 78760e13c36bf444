# Every rival method and every masking control, with a small encoder and three seeds.
root: ../../
title: "Rival methods and masking controls, with a 2-layer BERT"
seeds: [0, 1, 2]

encoders:
  tiny: {model: google/bert_uncased_L-2_H-128_A-2, revision: 30b0a37ccaaa32f332884b96992754e246e48c5f}
encoder_folders: {}

corpora:
  wp: {sources: [drop_sample], note: "a sample, the passages of a fifth of DROP", marks: [sample]}
  ft: {sources: [finnum], split: given, entities: decoded}
  sms: {sources: [sms], content: labels, split: ordered, positive: spam}
  larger: {sources: [larger], content: labels, note: "the label lies in the numbers"}
  winner: {sources: [winner], content: questions, note: "who won, from two scores"}
files: {}

prediction:
  encoders: [tiny]
  training: {learning_rate: 5e-4, epochs: 2, batch_size: 32, window: 128, threads: 1}
  corpora:
    wp: {masks_per_pass: 8, batch_size: 8}
    ft: {}
  untuned: [mwp]
  methods:
    cel: {}
    ln: {}
    ln_batch: {}
    reg: {}
    ntl: {}
    dexp: {}
    knn: {}
    hybrid: {}
  own_methods: {}
  median_decoding: [cel, ntl, dexp, knn, hybrid]
  baselines: [mode, median, copy]
  train_on_validation: false

masking:
  encoders: [tiny]
  token: <NUM>
  training: {learning_rate: 3e-4, epochs: 3, batch_size: 32, window: 128, threads: 1}
  corpora:
    sms: {}
  train_arms: {num: {}, mask: {}, whole: {}, delete: {}, shape: {}, magnitude: {}, shuffle: {}, words: {}}
  test_arms: [num, mask, whole, delete, shape, magnitude, shuffle, words]
  baselines: [majority, digit_count, tfidf]
  transfers: {}

extrapolation:
  encoders: [tiny]
  token: <NUM>
  training: {learning_rate: 3e-4, epochs: 8, batch_size: 32, window: 64, threads: 1}
  corpora:
    larger: {}
    winner: {}
  train_arms: {num: {}}
  test_arms: [num, beyond]

outside: {}
