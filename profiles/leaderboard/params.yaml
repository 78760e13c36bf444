# Pretrained models of every kind, as they come. Nothing is trained.
root: ../../
title: "Pretrained models guess hidden numerals"
seeds: [0]

encoders: {}
encoder_folders: {}

corpora:
  wp: {sources: [drop_sample], note: "a sample, the passages of a fifth of DROP", marks: [sample]}
  sp: {sources: [scigen, numericnlg], note: "a stand-in, SciGen and numericNLG paragraphs", marks: [stand-in]}
  ft: {sources: [finnum], split: given, entities: decoded}
  at: {sources: [clickbait, examiner], note: "a stand-in, Clickbait and Examiner headlines", marks: [stand-in]}
files: {}

prediction:
  encoders: []
  training: {window: 128, precision: float32, threads: 1}
  corpora: {wp: {}, sp: {}, ft: {}, at: {}}
  probes: {numersense: {}}
  models:
    bert_base: {model: google-bert/bert-base-uncased, revision: 86b5e0934494bd15c9632b12f734a8a67f723594, limit: 500}
    roberta_base: {model: FacebookAI/roberta-base, revision: e2da8e2f811d1448a5b465c236feacd80ffbac7b, limit: 500}
    modernbert_base: {model: answerdotai/ModernBERT-base, revision: 8949b909ec900327062f0ebf497f51aef5e6f0c8, limit: 500}
    distilgpt2: {model: distilbert/distilgpt2, revision: 2290a62682d06624634c1f46a6ad5be0f47f38aa, limit: 500}
    gpt2: {model: openai-community/gpt2, revision: 607a30d783dfa663caf39e06633721c8d4cfcd7e, limit: 500}
    smollm2: {model: HuggingFaceTB/SmolLM2-135M-Instruct, revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac, limit: 500}
    # Start its server first: docs/results/models.md says how.
    smollm2_served: {model: HuggingFaceTB/SmolLM2-135M-Instruct, url: "http://127.0.0.1:8000/v1", max_tokens: 64, limit: 500}
    t5_small: {model: google-t5/t5-small, revision: df1b051c49625cf57a3d0d8d3863ed4d13564fe4, limit: 500}
    flan_t5_base: {model: google/flan-t5-base, revision: 7bcac572ce56db69c1ea7c8af255c5d7c9672fc2, precision: bfloat16, limit: 500}
  untuned: []
  methods: {}
  own_methods: {}
  median_decoding: []
  baselines: [mode, copy]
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
