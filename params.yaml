# The root profile: every mirrored corpus with a small encoder. docs/reference/parameters.md has every key.
root: ""
title: "Numbers in a 2-layer BERT: both papers on every corpus"
seeds: [0]

encoders:
  tiny: {model: google/bert_uncased_L-2_H-128_A-2, revision: 30b0a37ccaaa32f332884b96992754e246e48c5f}
encoder_folders: {}

corpora:
  wp: {sources: [drop_sample], note: "a sample, the passages of a fifth of DROP", marks: [sample]}
  sp: {sources: [scigen, numericnlg], note: "a stand-in, SciGen and numericNLG paragraphs", marks: [stand-in]}
  ft: {sources: [finnum], split: given, entities: decoded}
  at: {sources: [clickbait, examiner], note: "a stand-in, Clickbait and Examiner headlines", marks: [stand-in]}
  sms: {sources: [sms], content: labels, split: ordered, positive: spam}
  enron: {sources: [enron], content: labels, split: ordered, positive: spam}
  drop: {sources: [drop_sample], content: questions, note: "a sample, a fifth of DROP", marks: [sample]}
files: {}

prediction:
  encoders: [tiny]
  training: {learning_rate: 5e-4, epochs: 3, batch_size: 32, window: 128, threads: 1}
  corpora:
    wp: {masks_per_pass: 8, batch_size: 8}
    sp: {masks_per_pass: 8, batch_size: 8}
    ft: {}
    at: {}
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
  training: {learning_rate: 3e-4, epochs: 3, batch_size: 32, window: 128, threads: 1}
  corpora:
    sms: {}
    enron: {epochs: 1}
    drop: {epochs: 2, window: 384, batch_size: 16}
  train_arms: {num: {}, mask: {}}
  test_arms: [num, mask]
  baselines: [majority, digit_count, tfidf]
  transfers:
    sms_to_enron: {source: sms, target: enron, sample: 6000}
    enron_to_sms: {source: enron, target: sms}

extrapolation:
  encoders: [tiny]
  token: <NUM>
  training: {}
  corpora: {}
  train_arms: {num: {}}
  test_arms: [num, beyond]

outside: {}
