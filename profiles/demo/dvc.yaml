# The same file serves every workspace: params.yaml decides which stages there are.
# Data goes download, prepare, mask, train, predict, score, report: see docs/reference/pipeline.md.
#
# - A stage depends on a fingerprint of its code, in .fingerprints/, and never on source files.
# - `*text` marks an output that quotes a corpus. DVC does not cache it, so it is never pushed.
# - `&name` marks a stage, and `<<: *name` reuses it. A matrix over a mapping takes its keys.

# These sections are optional in params.yaml.
vars:
  - prediction:
      further:
        corpora: {}
        methods: {}
      models: {}
      own_models: {}
      probes: {}
      encodings: {}
  - masking:
      encodings: {}
    extrapolation:
      encodings: {}
    own_encodings: {}
    evaluation:
      models: {}
      files: {}
    decoders:
      tasks: {}
      methods: {}
      files: {}
    probes:
      models: {}
      trained_on: {}
      files: {}

plots:
  - plots/png

stages:
  # ------------------------------------------------------------------------------------------------
  # Before all else: fingerprint the code, and check params.yaml.
  # ------------------------------------------------------------------------------------------------
  code:
    cmd: sh ${root}stages/run.sh fingerprint code
    deps:
      - ${root}src/numbench
      - ${root}stages
    outs:
      - .fingerprints:
          cache: false

  validate:
    cmd: sh ${root}stages/run.sh validate params ${root}corpora.yaml
    deps:
      - .fingerprints/validate_params
      - ${root}corpora.yaml
    params:
      - params.yaml:
    outs:
      - data/validated:  # Not cached, so that this stage runs in each experiment's copy.
          cache: false
      - data/own_encodings/README.md
      - data/evaluation_files/README.md
      - data/decoder_files/README.md
      - data/probe_files/README.md
      - data/examples/README.md
      - predictions/encoder_order.json:
          cache: false
          persist: true

  # ------------------------------------------------------------------------------------------------
  # The published corpora and the pretrained encoders.
  # ------------------------------------------------------------------------------------------------
  download:
    matrix:
      corpus: ${corpora}
    cmd: sh ${root}stages/run.sh download corpus ${item.corpus} ${root}corpora.yaml
    deps:
      - .fingerprints/download_corpus
      - data/validated
      - ${root}corpora.yaml
    params:
      - corpora.${item.corpus}
    outs:
      - data/raw/${item.corpus}: &text
          cache: false

  prepare:
    matrix:
      corpus: ${corpora}
    cmd: sh ${root}stages/run.sh prepare corpus ${item.corpus}
    deps:
      - .fingerprints/prepare_corpus
      - data/raw/${item.corpus}
    params:
      - corpora.${item.corpus}
    outs:
      - data/prepared/${item.corpus}: *text

  encoder:
    matrix:
      encoder: ${encoders}
    cmd: sh ${root}stages/run.sh download encoder ${item.encoder}
    deps:
      - .fingerprints/download_encoder
      - data/validated
    params:
      - encoders.${item.encoder}
    outs:
      - data/encoders/${item.encoder}

  # ------------------------------------------------------------------------------------------------
  # Sakamoto and Aizawa: which numeral was hidden?
  # ------------------------------------------------------------------------------------------------
  mask:
    matrix:
      corpus: ${prediction.corpora}
    cmd: sh ${root}stages/run.sh mask numerals ${item.corpus}
    deps:
      - .fingerprints/mask_numerals
      - data/prepared/${item.corpus}
    params:
      - prediction.corpora.${item.corpus}
      - prediction.training
      - prediction.train_on_validation
    outs:
      - data/examples/prediction/${item.corpus}: *text
      - predictions/prediction/${item.corpus}/corpus.json:
          cache: false
      - predictions/prediction/${item.corpus}/flags.parquet:
          cache: false

  vocab:
    matrix:
      corpus: ${prediction.corpora}
      encoder: ${prediction.encoders}
    cmd: sh ${root}stages/run.sh prepare vocabulary ${item.corpus} ${item.encoder}
    deps:
      - .fingerprints/prepare_vocabulary
      - data/examples/prediction/${item.corpus}
      - data/encoders/${item.encoder}
    params:
      - prediction.train_on_validation
      - prediction.corpora.${item.corpus}
    outs:
      - data/vocabularies/${item.corpus}__${item.encoder}.json: *text
      - predictions/prediction/${item.corpus}/vocabulary__${item.encoder}.json:
          cache: false

  baselines: &baselines
    matrix:
      corpus: ${prediction.corpora}
    cmd: sh ${root}stages/run.sh predict baselines prediction ${item.corpus}
    deps:
      - .fingerprints/predict_baselines
      - data/examples/prediction/${item.corpus}
    params:
      - prediction.baselines
    outs:
      - predictions/prediction/${item.corpus}/baselines:
          cache: false

  predict_untuned:
    matrix:
      corpus: ${prediction.corpora}
      method: ${prediction.untuned}
      encoder: ${prediction.encoders}
    cmd: sh ${root}stages/run.sh predict untuned ${item.corpus} ${item.encoder}
    deps:
      - .fingerprints/predict_untuned
      - .fingerprints/method_mwp
      - data/examples/prediction/${item.corpus}
      - data/encoders/${item.encoder}
    params:
      - prediction.training
      - prediction.corpora.${item.corpus}
      - prediction.median_decoding
    outs:
      - predictions/prediction/${item.corpus}/mwp__${item.encoder}:
          cache: false

  train: &train
    vars:
      - section: methods
        code_of: .fingerprints/method_
    matrix:
      corpus: ${prediction.corpora}
      method: ${prediction.methods}
      encoder: ${prediction.encoders}
      seed: ${seeds}
    cmd: >-
      sh ${root}stages/run.sh train numerals ${item.corpus} ${item.method} ${item.encoder}
      ${item.seed}
    deps:
      - .fingerprints/train_numerals
      - ${code_of}${item.method}
      - data/examples/prediction/${item.corpus}
      - data/vocabularies/${item.corpus}__${item.encoder}.json
      - data/encoders/${item.encoder}
    params:
      - prediction.training
      - prediction.train_on_validation
      - prediction.corpora.${item.corpus}
      - prediction.${section}.${item.method}
    outs:
      - models/prediction/${item.corpus}/${item.method}__${item.encoder}/seed${item.seed}

  predict: &predict
    vars:
      - code_of: .fingerprints/method_
    matrix:
      corpus: ${prediction.corpora}
      method: ${prediction.methods}
      encoder: ${prediction.encoders}
    cmd: sh ${root}stages/run.sh predict numerals ${item.corpus} ${item.method} ${item.encoder}
    deps:
      - .fingerprints/predict_numerals
      - ${code_of}${item.method}
      - data/examples/prediction/${item.corpus}
      - models/prediction/${item.corpus}/${item.method}__${item.encoder}
    params:
      - seeds
      - prediction.median_decoding
    outs:
      - predictions/prediction/${item.corpus}/${item.method}__${item.encoder}:
          cache: false

  # ------------------------------------------------------------------------------------------------
  # Pei, Shi and Yang: train and test on arms, which are texts with their numbers rewritten.
  # A transfer tests the same models on another corpus.
  # ------------------------------------------------------------------------------------------------
  mask_arms: &mask_arms
    vars:
      - study: masking
    matrix:
      corpus: ${masking.corpora}
    cmd: sh ${root}stages/run.sh mask arms ${study} ${item.corpus}
    deps:
      - .fingerprints/mask_arms
      - data/prepared/${item.corpus}
    params:
      - seeds
      - ${study}.corpora.${item.corpus}
      - ${study}.token
      - ${study}.train_arms
      - ${study}.test_arms
    outs:
      - data/examples/${study}/${item.corpus}: *text
      - predictions/${study}/${item.corpus}/corpus.json:
          cache: false
      - predictions/${study}/${item.corpus}/flags.parquet:
          cache: false

  baselines_arms:
    matrix:
      corpus: ${masking.corpora}
    cmd: sh ${root}stages/run.sh predict baselines masking ${item.corpus}
    deps:
      - .fingerprints/predict_baselines
      - data/examples/masking/${item.corpus}/num.parquet
    params:
      - masking.baselines
    outs:
      - predictions/masking/${item.corpus}/baselines:
          cache: false

  train_arm: &train_arm
    vars:
      - study: masking
    matrix:
      corpus: ${masking.corpora}
      arm: ${masking.train_arms}
      encoder: ${masking.encoders}
      seed: ${seeds}
    cmd: >-
      sh ${root}stages/run.sh train arms ${study} ${item.corpus} ${item.arm} ${item.encoder}
      ${item.seed}
    deps:
      - .fingerprints/train_arms
      - data/examples/${study}/${item.corpus}/${item.arm}.parquet
      - data/encoders/${item.encoder}
    params:
      - ${study}.training
      - ${study}.token
      - ${study}.corpora.${item.corpus}
      - ${study}.train_arms.${item.arm}
    outs:
      - models/${study}/${item.corpus}/${item.arm}__${item.encoder}/seed${item.seed}

  predict_arm: &predict_arm
    vars:
      - study: masking
    matrix:
      corpus: ${masking.corpora}
      arm: ${masking.train_arms}
      encoder: ${masking.encoders}
    cmd: sh ${root}stages/run.sh predict arms ${study} ${item.corpus} ${item.arm} ${item.encoder}
    deps:
      - .fingerprints/predict_arms
      - data/examples/${study}/${item.corpus}
      - models/${study}/${item.corpus}/${item.arm}__${item.encoder}
    params:
      - seeds
      - ${study}.test_arms
    outs:
      - predictions/${study}/${item.corpus}/${item.arm}__${item.encoder}:
          cache: false

  mask_transfer:
    foreach: ${masking.transfers}
    do:
      cmd: sh ${root}stages/run.sh mask transfer ${key}
      deps:
        - .fingerprints/mask_transfer
        - data/prepared/${item.source}/about.json
        - data/prepared/${item.target}
      params:
        - seeds
        - masking.transfers.${key}
        - masking.token
        - masking.test_arms
      outs:
        - data/examples/masking/${key}: *text
        - predictions/masking/${key}/corpus.json:
            cache: false
        - predictions/masking/${key}/flags.parquet:
            cache: false

  baselines_transfer:
    foreach: ${masking.transfers}
    do:
      cmd: sh ${root}stages/run.sh predict baselines masking ${key} ${item.source}
      deps:
        - .fingerprints/predict_baselines
        - data/examples/masking/${item.source}/num.parquet
        - data/examples/masking/${key}/num.parquet
      params:
        - masking.baselines
      outs:
        - predictions/masking/${key}/baselines:
            cache: false

  # A matrix cannot look up a transfer's source, so this stands between them.
  source_models:
    foreach: ${masking.transfers}
    do:
      cmd: sh ${root}stages/run.sh fingerprint models ${key}
      deps:
        - .fingerprints/fingerprint_models
        - models/masking/${item.source}
      outs:
        - data/transfers/${key}

  predict_transfer:
    matrix:
      transfer: ${masking.transfers}
      arm: ${masking.train_arms}
      encoder: ${masking.encoders}
    cmd: sh ${root}stages/run.sh predict arms masking ${item.transfer} ${item.arm} ${item.encoder}
    deps:
      - .fingerprints/predict_arms
      - data/examples/masking/${item.transfer}
      - data/transfers/${item.transfer}
    params:
      - seeds
      - masking.test_arms
      - masking.transfers.${item.transfer}
    outs:
      - predictions/masking/${item.transfer}/${item.arm}__${item.encoder}:
          cache: false

  # ------------------------------------------------------------------------------------------------
  # The metrics and the reports. All but `samples` read only what git holds.
  # ------------------------------------------------------------------------------------------------
  score:
    cmd: sh ${root}stages/run.sh score predictions
    deps:
      - .fingerprints/score_predictions
      - predictions
    params:
      - params.yaml:
    outs:
      - metrics:
          cache: false
    metrics:
      - headline:
          cache: false

  plot:
    cmd: sh ${root}stages/run.sh report plots
    deps:
      - .fingerprints/report_plots
      - predictions
      - metrics
    params:
      - params.yaml:
    outs:
      - plots:
          cache: false

  tables:
    cmd: sh ${root}stages/run.sh report tables
    deps:
      - .fingerprints/report_tables
      - predictions
      - metrics
    params:
      - params.yaml:
    outs:
      - tables:
          cache: false

  samples:
    cmd: sh ${root}stages/run.sh report samples
    deps:
      - .fingerprints/report_samples
      - predictions
      - data/examples
    params:
      - params.yaml:
    outs:
      - data/samples: *text
      - report.examples.json:
          cache: false

  report:
    cmd: sh ${root}stages/run.sh report page
    deps:
      - .fingerprints/report_page
      - predictions
      - metrics
      - plots
      - tables
      - report.examples.json
    params:
      - params.yaml:
    outs:
      - report.html:
          cache: false

  # ------------------------------------------------------------------------------------------------
  # That was the two papers. The extensions follow, and do nothing unless params.yaml asks.
  #
  # Your own corpora, encoders and answers.
  # ------------------------------------------------------------------------------------------------
  prepare_file:
    foreach: ${files}
    do:
      cmd: sh ${root}stages/run.sh prepare file ${key}
      deps:
        - .fingerprints/prepare_file
        - data/validated
        - ${item.path}
      params:
        - files.${key}
      outs:
        - data/prepared/${key}: *text

  encoder_folder:
    foreach: ${encoder_folders}
    do:
      cmd: sh ${root}stages/run.sh download encoder ${key}
      deps:
        - .fingerprints/download_encoder
        - data/validated
        - ${item}
        - data/bases/encoder/${key}.txt
        - data/bases/encoder/${key}
      outs:
        - data/encoders/${key}

  outside:
    foreach: ${outside}
    do:
      cmd: sh ${root}stages/run.sh predict outside ${key}
      deps:
        - .fingerprints/predict_outside
        - data/examples/${item.study}/${item.corpus}
        - ${item.path}
      params:
        - outside.${key}
      outs:
        - predictions/${item.study}/${item.corpus}/outside-${key}:
            cache: false

  # ------------------------------------------------------------------------------------------------
  # Methods that are run on some corpora only, and your own.
  # ------------------------------------------------------------------------------------------------
  train_further:
    <<: *train
    vars:
      - section: further.methods
        code_of: .fingerprints/method_
    matrix:
      corpus: ${prediction.further.corpora}
      method: ${prediction.further.methods}
      encoder: ${prediction.encoders}
      seed: ${seeds}

  predict_further:
    <<: *predict
    matrix:
      corpus: ${prediction.further.corpora}
      method: ${prediction.further.methods}
      encoder: ${prediction.encoders}

  method_code:
    foreach: ${prediction.own_methods}
    do:
      cmd: sh ${root}stages/run.sh fingerprint method ${key}
      deps:
        - .fingerprints/package
        - data/validated
        - ${item.code}
      outs:
        - data/methods/${key}

  train_own:
    <<: *train
    vars:
      - section: own_methods
        code_of: data/methods/
    matrix:
      corpus: ${prediction.corpora}
      method: ${prediction.own_methods}
      encoder: ${prediction.encoders}
      seed: ${seeds}

  predict_own:
    <<: *predict
    vars:
      - code_of: data/methods/
    matrix:
      corpus: ${prediction.corpora}
      method: ${prediction.own_methods}
      encoder: ${prediction.encoders}

  # ------------------------------------------------------------------------------------------------
  # Models of any kind as they come. Asking takes three stages, so that a change in grading reruns
  # no model:
  #   evaluate_questions  lists what is to be asked, as digests;
  #   evaluate_replies    asks the model, and stores its replies unread;
  #   evaluate            grades them.
  # Replies that git may not keep go to data/replies. They are no output, or a clone would ask the
  # model again. `*graded` keeps the records when the stage reruns on a machine that lacks them.
  # ------------------------------------------------------------------------------------------------
  evaluate_questions: &evaluate_questions
    matrix: &models_on_corpora
      corpus: ${prediction.corpora}
      model: ${prediction.models}
    cmd: sh ${root}stages/run.sh prepare gaps ${item.corpus} ${item.model}
    deps:
      - .fingerprints/prepare_gaps
      - data/examples/prediction/${item.corpus}
      - ${root}corpora.yaml
    params:
      - prediction.training
      - prediction.corpora.${item.corpus}
      - prediction.models.${item.model}
    outs:
      - data/questions/prediction/${item.corpus}/${item.model}

  evaluate_replies: &evaluate_replies
    matrix: *models_on_corpora
    cmd: sh ${root}stages/run.sh predict model ${item.corpus} ${item.model}
    deps:
      - .fingerprints/predict_model
      - data/questions/prediction/${item.corpus}/${item.model}
    outs:
      - predictions/replies/prediction/${item.corpus}/${item.model}:
          cache: false

  evaluate: &evaluate
    matrix: *models_on_corpora
    cmd: sh ${root}stages/run.sh grade model ${item.corpus} ${item.model}
    deps:
      - .fingerprints/grade_model
      - data/examples/prediction/${item.corpus}
      - predictions/replies/prediction/${item.corpus}/${item.model}
    params:
      - prediction.models.${item.model}
    outs:
      - predictions/prediction/${item.corpus}/model-${item.model}: &graded
          cache: false
          persist: true

  # ------------------------------------------------------------------------------------------------
  # The same three stages for your own models.
  # ------------------------------------------------------------------------------------------------
  own_model:
    foreach: ${prediction.own_models}
    do:
      cmd: sh ${root}stages/run.sh fingerprint own_model ${key}
      deps:
        - .fingerprints/package
        - data/validated
        - ${item.path}
      outs:
        - data/own_models/${key}

  evaluate_own_questions:
    <<: *evaluate_questions
    matrix: &own_models_on_corpora
      corpus: ${prediction.corpora}
      model: ${prediction.own_models}
    params:
      - prediction.training
      - prediction.corpora.${item.corpus}
      - prediction.own_models.${item.model}

  evaluate_own_replies: &evaluate_own_replies
    <<: *evaluate_replies
    matrix: *own_models_on_corpora
    deps:
      - .fingerprints/predict_model
      - data/questions/prediction/${item.corpus}/${item.model}
      - data/own_models/${item.model}
      - data/bases/own_model/${item.model}.txt
      - data/bases/own_model/${item.model}

  evaluate_own: &evaluate_own
    <<: *evaluate
    matrix: *own_models_on_corpora
    params:
      - prediction.own_models.${item.model}

  # ------------------------------------------------------------------------------------------------
  # Both kinds of model on probes, such as NumerSense.
  # ------------------------------------------------------------------------------------------------
  probes:
    matrix:
      corpus: ${prediction.probes}
    cmd: sh ${root}stages/run.sh mask probes ${item.corpus} ${root}corpora.yaml
    deps:
      - .fingerprints/mask_probes
      - data/validated
      - ${root}corpora.yaml
    outs:
      - data/examples/prediction/${item.corpus}: *text
      - predictions/prediction/${item.corpus}/corpus.json:
          cache: false
      - predictions/prediction/${item.corpus}/flags.parquet:
          cache: false

  baselines_probes:
    <<: *baselines
    matrix:
      corpus: ${prediction.probes}

  evaluate_probes_questions:
    <<: *evaluate_questions
    matrix: &models_on_probes
      corpus: ${prediction.probes}
      model: ${prediction.models}
    params:
      - prediction.training
      - prediction.models.${item.model}

  evaluate_probes_replies:
    <<: *evaluate_replies
    matrix: *models_on_probes

  evaluate_probes:
    <<: *evaluate
    matrix: *models_on_probes

  evaluate_own_probes_questions:
    <<: *evaluate_questions
    matrix: &own_models_on_probes
      corpus: ${prediction.probes}
      model: ${prediction.own_models}
    params:
      - prediction.training
      - prediction.own_models.${item.model}

  evaluate_own_probes_replies:
    <<: *evaluate_own_replies
    matrix: *own_models_on_probes

  evaluate_own_probes:
    <<: *evaluate_own
    matrix: *own_models_on_probes

  # ------------------------------------------------------------------------------------------------
  # Extrapolation: the masking study's stages, with arms of its own.
  # ------------------------------------------------------------------------------------------------
  mask_extrapolation:
    <<: *mask_arms
    vars:
      - study: extrapolation
    matrix:
      corpus: ${extrapolation.corpora}

  train_extrapolation:
    <<: *train_arm
    vars:
      - study: extrapolation
    matrix:
      corpus: ${extrapolation.corpora}
      arm: ${extrapolation.train_arms}
      encoder: ${extrapolation.encoders}
      seed: ${seeds}

  predict_extrapolation:
    <<: *predict_arm
    vars:
      - study: extrapolation
    matrix:
      corpus: ${extrapolation.corpora}
      arm: ${extrapolation.train_arms}
      encoder: ${extrapolation.encoders}

  # ------------------------------------------------------------------------------------------------
  # Every trained model again, with each of its study's encodings of a numeral.
  # ------------------------------------------------------------------------------------------------
  own_encoding:
    foreach: ${own_encodings}
    do:
      cmd: sh ${root}stages/run.sh fingerprint own_encoding ${key}
      deps:
        - .fingerprints/package
        - data/validated
        - ${item.code}
      outs:
        - data/own_encodings/${key}

  encodings:
    cmd: sh ${root}stages/run.sh fingerprint encodings
    deps:
      - .fingerprints/package
      - data/own_encodings
    outs:
      - data/encodings

  train_encoded: &train_encoded
    vars:
      - section: methods
        code_of: .fingerprints/method_
    matrix:
      corpus: ${prediction.corpora}
      method: ${prediction.methods}
      encoding: ${prediction.encodings}
      encoder: ${prediction.encoders}
      seed: ${seeds}
    cmd: >-
      sh ${root}stages/run.sh train numerals ${item.corpus} ${item.method} ${item.encoder}
      ${item.seed} ${item.encoding}
    deps:
      - .fingerprints/train_numerals
      - ${code_of}${item.method}
      - data/encodings/${item.encoding}
      - data/examples/prediction/${item.corpus}
      - data/vocabularies/${item.corpus}__${item.encoder}.json
      - data/encoders/${item.encoder}
    params:
      - prediction.training
      - prediction.train_on_validation
      - prediction.corpora.${item.corpus}
      - prediction.${section}.${item.method}
      - prediction.encodings.${item.encoding}
    outs:
      - models/prediction/${item.corpus}/${item.method}_${item.encoding}__${item.encoder}/seed${item.seed}

  predict_encoded: &predict_encoded
    vars:
      - code_of: .fingerprints/method_
    matrix:
      corpus: ${prediction.corpora}
      method: ${prediction.methods}
      encoding: ${prediction.encodings}
      encoder: ${prediction.encoders}
    cmd: >-
      sh ${root}stages/run.sh predict numerals ${item.corpus} ${item.method} ${item.encoder}
      ${item.encoding}
    deps:
      - .fingerprints/predict_numerals
      - ${code_of}${item.method}
      - data/encodings/${item.encoding}
      - data/examples/prediction/${item.corpus}
      - models/prediction/${item.corpus}/${item.method}_${item.encoding}__${item.encoder}
    params:
      - seeds
      - prediction.median_decoding
    outs:
      - predictions/prediction/${item.corpus}/${item.method}_${item.encoding}__${item.encoder}:
          cache: false

  train_further_encoded:
    <<: *train_encoded
    vars:
      - section: further.methods
        code_of: .fingerprints/method_
    matrix:
      corpus: ${prediction.further.corpora}
      method: ${prediction.further.methods}
      encoding: ${prediction.encodings}
      encoder: ${prediction.encoders}
      seed: ${seeds}

  predict_further_encoded:
    <<: *predict_encoded
    matrix:
      corpus: ${prediction.further.corpora}
      method: ${prediction.further.methods}
      encoding: ${prediction.encodings}
      encoder: ${prediction.encoders}

  train_own_encoded:
    <<: *train_encoded
    vars:
      - section: own_methods
        code_of: data/methods/
    matrix:
      corpus: ${prediction.corpora}
      method: ${prediction.own_methods}
      encoding: ${prediction.encodings}
      encoder: ${prediction.encoders}
      seed: ${seeds}

  predict_own_encoded:
    <<: *predict_encoded
    vars:
      - code_of: data/methods/
    matrix:
      corpus: ${prediction.corpora}
      method: ${prediction.own_methods}
      encoding: ${prediction.encodings}
      encoder: ${prediction.encoders}

  train_arm_encoded: &train_arm_encoded
    vars:
      - study: masking
    matrix:
      corpus: ${masking.corpora}
      arm: ${masking.train_arms}
      encoding: ${masking.encodings}
      encoder: ${masking.encoders}
      seed: ${seeds}
    cmd: >-
      sh ${root}stages/run.sh train arms ${study} ${item.corpus} ${item.arm} ${item.encoder}
      ${item.seed} ${item.encoding}
    deps:
      - .fingerprints/train_arms
      - data/encodings/${item.encoding}
      - data/examples/${study}/${item.corpus}/${item.arm}.parquet
      - data/encoders/${item.encoder}
    params:
      - ${study}.training
      - ${study}.token
      - ${study}.corpora.${item.corpus}
      - ${study}.train_arms.${item.arm}
      - ${study}.encodings.${item.encoding}
    outs:
      - models/${study}/${item.corpus}/${item.arm}_${item.encoding}__${item.encoder}/seed${item.seed}

  predict_arm_encoded: &predict_arm_encoded
    vars:
      - study: masking
    matrix:
      corpus: ${masking.corpora}
      arm: ${masking.train_arms}
      encoding: ${masking.encodings}
      encoder: ${masking.encoders}
    cmd: >-
      sh ${root}stages/run.sh predict arms ${study} ${item.corpus} ${item.arm} ${item.encoder}
      ${item.encoding}
    deps:
      - .fingerprints/predict_arms
      - data/encodings/${item.encoding}
      - data/examples/${study}/${item.corpus}
      - models/${study}/${item.corpus}/${item.arm}_${item.encoding}__${item.encoder}
    params:
      - seeds
      - ${study}.test_arms
    outs:
      - predictions/${study}/${item.corpus}/${item.arm}_${item.encoding}__${item.encoder}:
          cache: false

  predict_transfer_encoded:
    <<: *predict_arm_encoded
    matrix:
      corpus: ${masking.transfers}
      arm: ${masking.train_arms}
      encoding: ${masking.encodings}
      encoder: ${masking.encoders}
    deps:
      - .fingerprints/predict_arms
      - data/encodings/${item.encoding}
      - data/examples/masking/${item.corpus}
      - data/transfers/${item.corpus}
    params:
      - seeds
      - masking.test_arms
      - masking.transfers.${item.corpus}

  train_extrapolation_encoded:
    <<: *train_arm_encoded
    vars:
      - study: extrapolation
    matrix:
      corpus: ${extrapolation.corpora}
      arm: ${extrapolation.train_arms}
      encoding: ${extrapolation.encodings}
      encoder: ${extrapolation.encoders}
      seed: ${seeds}

  predict_extrapolation_encoded:
    <<: *predict_arm_encoded
    vars:
      - study: extrapolation
    matrix:
      corpus: ${extrapolation.corpora}
      arm: ${extrapolation.train_arms}
      encoding: ${extrapolation.encodings}
      encoder: ${extrapolation.encoders}

  # ------------------------------------------------------------------------------------------------
  # Any model on any task, with no training, in the same three stages as `evaluate`.
  # ------------------------------------------------------------------------------------------------
  evaluation_file:
    foreach: ${evaluation.files}
    do:
      cmd: sh ${root}stages/run.sh fingerprint own_file ${key}
      deps:
        - .fingerprints/package
        - data/validated
        - ${item}
      outs:
        - data/evaluation_files/${key}

  ask_questions:
    matrix:
      model: ${evaluation.models}
    cmd: sh ${root}stages/run.sh prepare tasks ${item.model}
    deps:
      - .fingerprints/package
      - data/evaluation_files
      - ${root}corpora.yaml
    params:
      - evaluation
    outs:
      - data/questions/evaluation/${item.model}

  ask_replies:
    matrix:
      model: ${evaluation.models}
    cmd: sh ${root}stages/run.sh predict tasks ${item.model}
    deps:
      - .fingerprints/predict_tasks
      - data/questions/evaluation/${item.model}/questions.json
      - data/bases/asked/${item.model}.txt
      - data/bases/asked/${item.model}
    outs:
      - predictions/replies/evaluation/${item.model}:
          cache: false

  # Its transcripts, in data/transcripts, are a log and no output.
  ask:
    matrix:
      model: ${evaluation.models}
    cmd: sh ${root}stages/run.sh grade tasks ${item.model}
    deps:
      - .fingerprints/grade_tasks
      - data/questions/evaluation/${item.model}/task_code
      - data/evaluation_files
      - predictions/replies/evaluation/${item.model}
    params:
      - evaluation.models.${item.model}
    outs:
      - predictions/evaluation/${item.model}: *graded

  # ------------------------------------------------------------------------------------------------
  # Decoders: each loss and encoding on each task. A stage has all the seeds.
  # ------------------------------------------------------------------------------------------------
  decoder_file:
    foreach: ${decoders.files}
    do:
      cmd: sh ${root}stages/run.sh fingerprint own_file ${key} decoders
      deps:
        - .fingerprints/package
        - data/validated
        - ${item}
      outs:
        - data/decoder_files/${key}

  decoder_task:
    matrix:
      task: ${decoders.tasks}
    cmd: sh ${root}stages/run.sh prepare decoders ${item.task}
    deps:
      - .fingerprints/package
      - data/decoder_files
      - data/bases/decoder/${item.task}.txt
      - data/bases/decoder/${item.task}
    params:
      - seeds
      - decoders
    outs:
      - data/decoders/${item.task}: *text
      - predictions/decoders/${item.task}/corpus.json:
          cache: false

  train_decoder:
    matrix:
      task: ${decoders.tasks}
      method: ${decoders.methods}
    cmd: sh ${root}stages/run.sh train decoder ${item.task} ${item.method}
    deps:
      - .fingerprints/train_decoder
      - data/decoders/${item.task}/plans/${item.method}.json
      - data/decoders/${item.task}/start
      - data/decoders/${item.task}/examples.parquet
    outs:
      - models/decoders/${item.task}/${item.method}

  decoder_replies:
    matrix:
      task: ${decoders.tasks}
      method: ${decoders.methods}
    cmd: sh ${root}stages/run.sh predict decoder ${item.task} ${item.method}
    deps:
      - .fingerprints/predict_decoder
      - data/decoders/${item.task}/plans/${item.method}.json
      - data/decoders/${item.task}/questions.json
      - models/decoders/${item.task}/${item.method}
    outs:
      - predictions/replies/decoders/${item.task}/${item.method}:
          cache: false

  # It grades those replies.
  predict_decoder:
    matrix:
      task: ${decoders.tasks}
      method: ${decoders.methods}
    cmd: sh ${root}stages/run.sh grade decoder ${item.task} ${item.method}
    deps:
      - .fingerprints/grade_decoder
      - data/decoders/${item.task}/task_code
      - data/decoders/${item.task}/tests.json
      - predictions/replies/decoders/${item.task}/${item.method}
    outs:
      - predictions/decoders/${item.task}/${item.method}: *graded

  # ------------------------------------------------------------------------------------------------
  # Probes: what the tokens and the hidden states hold. `score` grades the replies.
  # ------------------------------------------------------------------------------------------------
  probe_file:
    foreach: ${probes.files}
    do:
      cmd: sh ${root}stages/run.sh fingerprint own_file ${key} probes
      deps:
        - .fingerprints/package
        - data/validated
        - ${item}
      outs:
        - data/probe_files/${key}

  probe_questions:
    matrix:
      model: ${probes.models}
    cmd: sh ${root}stages/run.sh prepare pairs ${item.model}
    deps:
      - .fingerprints/package
      - data/probe_files
    params:
      - probes
    outs:
      - data/questions/probes/${item.model}

  probe_replies:
    matrix:
      model: ${probes.models}
    cmd: sh ${root}stages/run.sh predict pairs ${item.model}
    deps:
      - .fingerprints/predict_pairs
      - data/questions/probes/${item.model}/questions.json
      - data/bases/probed/${item.model}.txt
      - data/bases/probed/${item.model}
    outs:
      - predictions/replies/probes/${item.model}:
          cache: false

  probe_layers:
    matrix:
      model: ${probes.models}
    cmd: sh ${root}stages/run.sh predict layers ${item.model}
    deps:
      - .fingerprints/predict_layers
      - data/questions/probes/${item.model}/questions.json
      - data/bases/probed/${item.model}.txt
      - data/bases/probed/${item.model}
    outs:
      - predictions/probes/models/${item.model}:
          cache: false

  probe_trained:
    matrix:
      corpus: ${probes.trained_on}
      method: ${prediction.methods}
      encoder: ${prediction.encoders}
    cmd: >-
      sh ${root}stages/run.sh predict trained_layers ${item.corpus} ${item.method} ${item.encoder}
    deps:
      - .fingerprints/predict_trained_layers
      - .fingerprints/method_${item.method}
      - models/prediction/${item.corpus}/${item.method}__${item.encoder}
    params:
      - seeds
      - probes
    outs:
      - predictions/probes/${item.corpus}/${item.method}__${item.encoder}:
          cache: false

  # ------------------------------------------------------------------------------------------------
  # A link to the base model of each adapter, through which the stages above see it change.
  # ------------------------------------------------------------------------------------------------
  base_of_asked: &base
    vars:
      - kind: asked
    matrix:
      name: ${evaluation.models}
    cmd: sh ${root}stages/run.sh prepare base ${kind} ${item.name}
    deps:
      - .fingerprints/prepare_base
      - data/evaluation_files
    params:
      - evaluation.models.${item.name}.model
    outs:
      - data/bases/${kind}/${item.name}.txt:
          cache: false

  base_of_decoder:
    <<: *base
    vars:
      - kind: decoder
    matrix:
      name: ${decoders.tasks}
    deps:
      - .fingerprints/prepare_base
      - data/decoder_files
    params:
      - decoders

  base_of_probed:
    <<: *base
    vars:
      - kind: probed
    matrix:
      name: ${probes.models}
    deps:
      - .fingerprints/prepare_base
      - data/probe_files
    params:
      - probes.models.${item.name}.model

  base_of_own_model:
    <<: *base
    vars:
      - kind: own_model
    matrix:
      name: ${prediction.own_models}
    deps:
      - .fingerprints/prepare_base
      - data/own_models/${item.name}
    params: []

  base_of_encoder:
    foreach: ${encoder_folders}
    do:
      cmd: sh ${root}stages/run.sh prepare base encoder ${key}
      deps:
        - .fingerprints/prepare_base
        - data/validated
        - ${item}
      outs:
        - data/bases/encoder/${key}.txt:
            cache: false
