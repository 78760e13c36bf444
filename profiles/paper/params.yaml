# The papers' own encoders and settings on whole corpora. It needs a GPU.
root: ../../
title: "The two papers, on whole corpora"
seeds: [0, 1, 2]

encoders:
  bert: {model: google-bert/bert-base-uncased, revision: 86b5e0934494bd15c9632b12f734a8a67f723594}
  roberta: {model: FacebookAI/roberta-base, revision: e2da8e2f811d1448a5b465c236feacd80ffbac7b}
encoder_folders: {}

corpora:
  wp: {sources: [drop]}
  sp: {sources: [scigen_large, scigen, numericnlg], note: "a stand-in, SciGen and numericNLG paragraphs", marks: [stand-in]}
  ft: {sources: [finnum], split: given, entities: escaped}
  at: {sources: [numeracy600k]}
  sms: {sources: [sms], content: labels, split: ordered, positive: spam}
  enron: {sources: [enron], content: labels, split: ordered, positive: spam}
  drop: {sources: [drop], content: questions}
files: {}

prediction:
  encoders: [bert]
  training:
    {learning_rate: 5e-5, schedule: constant, warmup: 0, epochs: 3, batch_size: 32, window: 512}
  corpora:
    wp: {}
    sp: {}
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
  train_on_validation: true

masking:
  encoders: [roberta]
  token: <NUM>
  training: {learning_rate: 3e-5, epochs: 3, batch_size: 16, window: 512}
  corpora:
    sms: {}
    enron: {}
    drop: {}
  train_arms: {num: {}, mask: {}}
  test_arms: [num, mask]
  baselines: [majority, digit_count, tfidf]
  transfers:
    sms_to_enron: {source: sms, target: enron}
    enron_to_sms: {source: enron, target: sms}

extrapolation:
  encoders: [roberta]
  token: <NUM>
  training: {}
  corpora: {}
  train_arms: {num: {}}
  test_arms: [num, beyond]

outside: {}
