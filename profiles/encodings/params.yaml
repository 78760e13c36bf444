# Every encoding of a numeral, on generated probes and real corpora: a small encoder, three seeds.
root: ../../
title: "Seven number encodings in a 2-layer BERT"
seeds: [0, 1, 2]

encoders:
  tiny: {model: google/bert_uncased_L-2_H-128_A-2, revision: 30b0a37ccaaa32f332884b96992754e246e48c5f}
encoder_folders: {}

corpora:
  wp: {sources: [drop_sample], note: "a sample, the passages of a fifth of DROP", marks: [sample]}
  sp: {sources: [scigen, numericnlg], note: "a stand-in, SciGen and numericNLG paragraphs", marks: [stand-in]}
  ft: {sources: [finnum], split: given, entities: decoded}
  at: {sources: [clickbait, examiner], note: "a stand-in, Clickbait and Examiner headlines", marks: [stand-in]}
  sms: {sources: [sms], content: labels, split: ordered, positive: spam}
  larger: {sources: [larger], content: labels, note: "the larger of two counts up to 200"}
  winner: {sources: [winner], content: questions, note: "who won, from two scores up to 200"}
  largest: {sources: [largest], content: labels, note: "the largest of five counts up to 200"}
  decimals: {sources: [decimals], content: labels, note: "the larger of two such as 9.11 and 9.9, up to 200"}
  formats: {sources: [formats], content: labels, note: "whether two such as 1,250 and 1250.0 are equal, up to 3,999"}
files: {}

prediction:
  encoders: [tiny]
  encodings: {subwords: {}, digits: {}, scientific: {}, xval: {}, fone: {}, relative: {}}
  training: {learning_rates: [5e-4, 1e-3], epochs: 2, batch_size: 32, window: 128, threads: 1}
  corpora:
    wp: {masks_per_pass: 8, batch_size: 8, epochs: 1}
    sp: {masks_per_pass: 8, batch_size: 8, epochs: 1}
    ft: {}
    at: {}
  untuned: []
  methods:
    cel: {}
  own_methods: {}
  median_decoding: []
  baselines: [mode]
  train_on_validation: false

masking:
  encoders: [tiny]
  encodings: {mean: {}, digits: {}, scientific: {}, xval: {}, fone: {}, relative: {}}
  token: <NUM>
  training: {learning_rates: [3e-4, 1e-3], epochs: 3, batch_size: 32, window: 128, threads: 1}
  corpora:
    sms: {}
  train_arms: {num: {}}
  test_arms: [num]
  baselines: [majority]
  transfers: {}

extrapolation:
  encoders: [tiny]
  encodings: {mean: {}, digits: {}, scientific: {}, xval: {}, fone: {}, relative: {}}
  token: <NUM>
  training: {learning_rates: [3e-4, 1e-3, 1e-4], epochs: 8, batch_size: 32, window: 128, threads: 1}
  corpora:
    larger: {}
    winner: {}
    largest: {}
    decimals: {}
    formats: {}
  train_arms: {num: {}}
  test_arms: [num, beyond, far]

outside: {}
