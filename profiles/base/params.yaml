# The papers' own encoders, on samples that a CPU gets through overnight.
root: ../../
title: "The two papers, with BERT-base and RoBERTa-base"
seeds: [0, 1, 2]

encoders:
  bert: {model: google-bert/bert-base-uncased, revision: 86b5e0934494bd15c9632b12f734a8a67f723594}
  roberta: {model: FacebookAI/roberta-base, revision: e2da8e2f811d1448a5b465c236feacd80ffbac7b}
encoder_folders: {}

corpora:
  wp: {sources: [drop_sample], note: "a sample, the passages of a fifth of DROP", marks: [sample]}
  sp: {sources: [scigen, numericnlg], note: "a stand-in, SciGen and numericNLG paragraphs", marks: [stand-in]}
  ft: {sources: [finnum], split: given, entities: escaped}
  at: {sources: [clickbait, examiner], note: "a stand-in, Clickbait and Examiner headlines", marks: [stand-in]}
  sms: {sources: [sms], content: labels, split: ordered, positive: spam}
  enron: {sources: [enron], content: labels, split: ordered, positive: spam}
  drop: {sources: [drop_sample], content: questions, note: "a sample, a fifth of DROP", marks: [sample]}
files: {}

prediction:
  encoders: [bert]
  training: {learning_rate: 5e-5, epochs: 1, batch_size: 32, window: 256}
  corpora:
    wp: {seeds: [0], masks_per_pass: 8, batch_size: 8, sample: {validation: 150, test: 2000, spread: true}}
    sp: {seeds: [0], masks_per_pass: 8, batch_size: 8, sample: {validation: 150, test: 2000, spread: true}}
    ft: {epochs: 4, masks_per_pass: 4, batch_size: 20, learning_rate: 1e-4, train_on_validation: true}
    at: {seeds: [0], epochs: 3, sample: {validation: 500}}
  untuned: [mwp]
  methods:
    cel: {}
    ln: {}
  further:
    corpora: {wp: {}}
    methods:
      reg: {}
      hybrid: {options: {pointer_gain: 300, vocabulary_advice: 0.5}}
  own_methods: {}
  median_decoding: [cel, hybrid]
  baselines: [mode, median, copy]
  train_on_validation: false

masking:
  encoders: [roberta]
  token: <NUM>
  training: {learning_rate: 3e-5, epochs: 1, batch_size: 16, window: 512}
  corpora:
    sms: {epochs: 2, window: 128}
    enron: {window: 64, batch_size: 32, sample: {validation: 500, audit: 500}}
    drop: {seeds: [0], sample: {validation: 100, test: 600}}
  train_arms: {num: {}, mask: {}}
  test_arms: [num, mask]
  baselines: [majority, digit_count, tfidf]
  transfers:
    sms_to_enron: {source: sms, target: enron, sample: 1500}
    enron_to_sms: {source: enron, target: sms}

extrapolation:
  encoders: [roberta]
  token: <NUM>
  training: {}
  corpora: {}
  train_arms: {num: {}}
  test_arms: [num, beyond]

outside: {}
