# The same file serves every workspace: params.yaml decides which stages there are.
# docs/pipeline.md describes them. A matrix over a mapping takes its keys.
vars:
  - prediction: {further: {corpora: {}, methods: {}}}  # So that params.yaml can leave it out.

stages:
  validate:
    cmd: sh ${root}stages/run.sh validate ${root}corpora.yaml
    deps:
      - ${root}corpora.yaml
      - ${root}stages/validate.py
      - ${root}src/numbench/common
      - ${root}src/numbench/workspace/validate.py
      - ${root}src/numbench/workspace/params.py
      - ${root}src/numbench/workspace/cells.py
    params: [{params.yaml: }]
    outs: [data/validated]

  download:
    foreach: ${corpora}
    do:
      cmd: sh ${root}stages/run.sh download ${key} ${root}corpora.yaml
      deps:
        - data/validated
        - ${root}corpora.yaml
        - ${root}stages/download.py
        - ${root}src/numbench/common
        - ${root}src/numbench/corpora
      params: ["corpora.${key}"]
      outs: ["data/raw/${key}"]

  prepare:
    foreach: ${corpora}
    do:
      cmd: sh ${root}stages/run.sh prepare ${key}
      deps:
        - data/raw/${key}
        - ${root}stages/prepare.py
        - ${root}src/numbench/common
        - ${root}src/numbench/text
        - ${root}src/numbench/corpora
      params: ["corpora.${key}"]
      outs: ["data/prepared/${key}"]

  prepare_file:
    foreach: ${files}
    do:
      cmd: sh ${root}stages/run.sh prepare_file ${key}
      deps:
        - data/validated
        - ${item.path}
        - ${root}stages/prepare_file.py
        - ${root}src/numbench/common
        - ${root}src/numbench/text
        - ${root}src/numbench/corpora
        - ${root}src/numbench/reading
      params: ["files.${key}"]
      outs: ["data/prepared/${key}"]

  encoder:
    foreach: ${encoders}
    do:
      cmd: sh ${root}stages/run.sh encoder ${key}
      deps:
        - data/validated
        - ${root}stages/encoder.py
        - ${root}src/numbench/common
        - ${root}src/numbench/text
        - ${root}src/numbench/models/core
      params: ["encoders.${key}"]
      outs: ["data/encoders/${key}"]

  encoder_folder:
    foreach: ${encoder_folders}
    do:
      cmd: sh ${root}stages/run.sh encoder ${key}
      deps:
        - data/validated
        - ${item}
        - ${root}stages/encoder.py
        - ${root}src/numbench/common
        - ${root}src/numbench/text
        - ${root}src/numbench/models/core
      outs: ["data/encoders/${key}"]

  # The prediction study

  mask:
    foreach: ${prediction.corpora}
    do:
      cmd: sh ${root}stages/run.sh mask prediction ${key}
      deps:
        - data/prepared/${key}
        - ${root}stages/mask.py
        - ${root}src/numbench/common
        - ${root}src/numbench/text
        - ${root}src/numbench/examples
      params: ["prediction.corpora.${key}"]
      outs:
        - data/examples/prediction/${key}
        - predictions/prediction/${key}/corpus.json: {cache: false}

  vocab:
    matrix:
      corpus: ${prediction.corpora}
      encoder: ${prediction.encoders}
    cmd: sh ${root}stages/run.sh vocab ${item.corpus} ${item.encoder}
    deps:
      - data/examples/prediction/${item.corpus}
      - data/encoders/${item.encoder}
      - ${root}stages/vocab.py
      - ${root}src/numbench/common
      - ${root}src/numbench/examples
    params: [prediction.train_on_validation]
    outs:
      - data/vocabularies/${item.corpus}__${item.encoder}.json
      - predictions/prediction/${item.corpus}/vocabulary__${item.encoder}.json: {cache: false}

  baselines:
    foreach: ${prediction.corpora}
    do:
      cmd: sh ${root}stages/run.sh baselines prediction ${key}
      deps:
        - data/examples/prediction/${key}
        - ${root}stages/baselines.py
        - ${root}src/numbench/common
        - ${root}src/numbench/baselines
      params: [prediction.baselines]
      outs:
        - predictions/prediction/${key}/baselines: {cache: false}

  predict_untuned:
    matrix:
      corpus: ${prediction.corpora}
      method: ${prediction.untuned}
      encoder: ${prediction.encoders}
    cmd: &predict_cmd sh ${root}stages/run.sh predict prediction ${item.corpus} ${item.method} ${item.encoder}
    deps:
      - data/examples/prediction/${item.corpus}
      - data/encoders/${item.encoder}
      - ${root}stages/predict.py
      - ${root}src/numbench/common
      - ${root}src/numbench/text
      - ${root}src/numbench/models/core
      - ${root}src/numbench/models/prediction
      - ${root}src/numbench/methods/__init__.py
      - ${root}src/numbench/methods/${item.method}.py
    params: [prediction.training, "prediction.corpora.${item.corpus}", prediction.median_decoding]
    outs: &predict_outs
      - predictions/prediction/${item.corpus}/${item.method}__${item.encoder}: {cache: false}

  train: &train
    vars: [{methods: prediction.methods}]
    matrix:
      corpus: ${prediction.corpora}
      method: ${prediction.methods}
      encoder: ${prediction.encoders}
      seed: ${seeds}
    cmd: &train_cmd sh ${root}stages/run.sh train prediction ${item.corpus} ${item.method} ${item.encoder} ${item.seed}
    deps:
      - data/examples/prediction/${item.corpus}
      - data/vocabularies/${item.corpus}__${item.encoder}.json
      - data/encoders/${item.encoder}
      - ${root}stages/train.py
      - ${root}src/numbench/common
      - ${root}src/numbench/text
      - ${root}src/numbench/models/core
      - ${root}src/numbench/models/prediction
      - ${root}src/numbench/methods/__init__.py
      - ${root}src/numbench/methods/${item.method}.py
    params:
      - prediction.training
      - prediction.train_on_validation
      - prediction.corpora.${item.corpus}
      - ${methods}.${item.method}
    outs: &train_outs
      - models/prediction/${item.corpus}/${item.method}__${item.encoder}/seed${item.seed}

  predict: &predict
    matrix:
      corpus: ${prediction.corpora}
      method: ${prediction.methods}
      encoder: ${prediction.encoders}
    cmd: *predict_cmd
    deps:
      - data/examples/prediction/${item.corpus}
      - models/prediction/${item.corpus}/${item.method}__${item.encoder}
      - ${root}stages/predict.py
      - ${root}src/numbench/common
      - ${root}src/numbench/text
      - ${root}src/numbench/models/core
      - ${root}src/numbench/models/prediction
      - ${root}src/numbench/methods/__init__.py
      - ${root}src/numbench/methods/${item.method}.py
    params: [seeds, prediction.median_decoding]
    outs: *predict_outs

  # Further methods: the same, on some of the corpora only

  train_further:
    <<: *train
    vars: [{methods: prediction.further.methods}]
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

  # A user's own methods: as above, with a hash of their code in place of our method's file

  method_code:
    foreach: ${prediction.own_methods}
    do:
      cmd: sh ${root}stages/run.sh method_code ${key}
      deps:
        - data/validated
        - ${item.code}
        - ${root}stages/method_code.py
        - ${root}src/numbench/common
      outs: ["data/methods/${key}"]

  train_own:
    matrix:
      corpus: ${prediction.corpora}
      method: ${prediction.own_methods}
      encoder: ${prediction.encoders}
      seed: ${seeds}
    cmd: *train_cmd
    deps:
      - data/examples/prediction/${item.corpus}
      - data/vocabularies/${item.corpus}__${item.encoder}.json
      - data/encoders/${item.encoder}
      - data/methods/${item.method}
      - ${root}stages/train.py
      - ${root}src/numbench/common
      - ${root}src/numbench/text
      - ${root}src/numbench/models/core
      - ${root}src/numbench/models/prediction
      - ${root}src/numbench/methods/__init__.py
    params:
      - prediction.training
      - prediction.train_on_validation
      - prediction.corpora.${item.corpus}
      - prediction.own_methods.${item.method}
    outs: *train_outs

  predict_own:
    matrix:
      corpus: ${prediction.corpora}
      method: ${prediction.own_methods}
      encoder: ${prediction.encoders}
    cmd: *predict_cmd
    deps:
      - data/examples/prediction/${item.corpus}
      - models/prediction/${item.corpus}/${item.method}__${item.encoder}
      - data/methods/${item.method}
      - ${root}stages/predict.py
      - ${root}src/numbench/common
      - ${root}src/numbench/text
      - ${root}src/numbench/models/core
      - ${root}src/numbench/models/prediction
      - ${root}src/numbench/methods/__init__.py
    params: [seeds, prediction.median_decoding]
    outs: *predict_outs

  # The masking study

  mask_arms: &mask_arms
    vars: [{study: masking}]
    matrix:
      corpus: ${masking.corpora}
    cmd: sh ${root}stages/run.sh mask ${study} ${item.corpus}
    deps:
      - data/prepared/${item.corpus}
      - ${root}stages/mask.py
      - ${root}src/numbench/common
      - ${root}src/numbench/text
      - ${root}src/numbench/examples
    params: ["${study}.corpora.${item.corpus}", "${study}.token", "${study}.train_arms", "${study}.test_arms"]
    outs:
      - data/examples/${study}/${item.corpus}
      - predictions/${study}/${item.corpus}/corpus.json: {cache: false}

  baselines_arms:
    foreach: ${masking.corpora}
    do:
      cmd: sh ${root}stages/run.sh baselines masking ${key}
      deps:
        - data/examples/masking/${key}/num.parquet
        - ${root}stages/baselines.py
        - ${root}src/numbench/common
        - ${root}src/numbench/baselines
      params: [masking.baselines]
      outs:
        - predictions/masking/${key}/baselines: {cache: false}

  train_arm: &train_arm
    vars: [{study: masking}]
    matrix:
      corpus: ${masking.corpora}
      arm: ${masking.train_arms}
      encoder: ${masking.encoders}
      seed: ${seeds}
    cmd: sh ${root}stages/run.sh train ${study} ${item.corpus} ${item.arm} ${item.encoder} ${item.seed}
    deps:
      - data/examples/${study}/${item.corpus}/${item.arm}.parquet
      - data/encoders/${item.encoder}
      - ${root}stages/train.py
      - ${root}src/numbench/common
      - ${root}src/numbench/text
      - ${root}src/numbench/models/core
      - ${root}src/numbench/models/masking
      - ${root}src/numbench/scoring/__init__.py
      - ${root}src/numbench/scoring/answers.py
      - ${root}src/numbench/scoring/drop.py
    params: ["${study}.training", "${study}.token", "${study}.corpora.${item.corpus}", "${study}.train_arms.${item.arm}"]
    outs:
      - models/${study}/${item.corpus}/${item.arm}__${item.encoder}/seed${item.seed}

  predict_arm: &predict_arm
    vars: [{study: masking}]
    matrix:
      corpus: ${masking.corpora}
      arm: ${masking.train_arms}
      encoder: ${masking.encoders}
    cmd: sh ${root}stages/run.sh predict ${study} ${item.corpus} ${item.arm} ${item.encoder}
    deps:
      - data/examples/${study}/${item.corpus}
      - models/${study}/${item.corpus}/${item.arm}__${item.encoder}
      - ${root}stages/predict.py
      - ${root}src/numbench/common
      - ${root}src/numbench/text
      - ${root}src/numbench/models/core
      - ${root}src/numbench/models/masking
      - ${root}src/numbench/scoring/__init__.py
      - ${root}src/numbench/scoring/answers.py
      - ${root}src/numbench/scoring/drop.py
    params: [seeds, "${study}.test_arms"]
    outs:
      - predictions/${study}/${item.corpus}/${item.arm}__${item.encoder}: {cache: false}

  # Its transfers: no training, another corpus to test on

  mask_transfer:
    foreach: ${masking.transfers}
    do:
      cmd: sh ${root}stages/run.sh mask transfer ${key}
      deps:
        - data/prepared/${item.source}/about.json
        - data/prepared/${item.target}
        - ${root}stages/mask.py
        - ${root}src/numbench/common
        - ${root}src/numbench/text
        - ${root}src/numbench/examples
      params: ["masking.transfers.${key}", masking.token, masking.test_arms]
      outs:
        - data/examples/masking/${key}
        - predictions/masking/${key}/corpus.json: {cache: false}

  baselines_transfer:
    foreach: ${masking.transfers}
    do:
      cmd: sh ${root}stages/run.sh baselines masking ${key} ${item.source}
      deps:
        - data/examples/masking/${item.source}/num.parquet
        - data/examples/masking/${key}/num.parquet
        - ${root}stages/baselines.py
        - ${root}src/numbench/common
        - ${root}src/numbench/baselines
      params: [masking.baselines]
      outs:
        - predictions/masking/${key}/baselines: {cache: false}

  source_models:  # A matrix cannot look up a transfer's source, so this stands between them.
    foreach: ${masking.transfers}
    do:
      cmd: sh ${root}stages/run.sh source_models ${key} models/masking/${item.source}
      deps:
        - models/masking/${item.source}
        - ${root}stages/source_models.py
        - ${root}src/numbench/common
      outs: ["data/transfers/${key}"]

  predict_transfer:
    matrix:
      transfer: ${masking.transfers}
      arm: ${masking.train_arms}
      encoder: ${masking.encoders}
    cmd: sh ${root}stages/run.sh predict masking ${item.transfer} ${item.arm} ${item.encoder}
    deps:
      - data/examples/masking/${item.transfer}
      - data/transfers/${item.transfer}
      - ${root}stages/predict.py
      - ${root}src/numbench/common
      - ${root}src/numbench/text
      - ${root}src/numbench/models/core
      - ${root}src/numbench/models/masking
      - ${root}src/numbench/scoring/__init__.py
      - ${root}src/numbench/scoring/answers.py
      - ${root}src/numbench/scoring/drop.py
    params: [seeds, masking.test_arms, "masking.transfers.${item.transfer}"]
    outs:
      - predictions/masking/${item.transfer}/${item.arm}__${item.encoder}: {cache: false}

  # Extrapolation: the masking study's stages, with arms of its own

  mask_extrapolation:
    <<: *mask_arms
    vars: [{study: extrapolation}]
    matrix:
      corpus: ${extrapolation.corpora}

  train_extrapolation:
    <<: *train_arm
    vars: [{study: extrapolation}]
    matrix:
      corpus: ${extrapolation.corpora}
      arm: ${extrapolation.train_arms}
      encoder: ${extrapolation.encoders}
      seed: ${seeds}

  predict_extrapolation:
    <<: *predict_arm
    vars: [{study: extrapolation}]
    matrix:
      corpus: ${extrapolation.corpora}
      arm: ${extrapolation.train_arms}
      encoder: ${extrapolation.encoders}

  outside:
    foreach: ${outside}
    do:
      cmd: sh ${root}stages/run.sh outside ${key}
      deps:
        - data/examples/${item.study}/${item.corpus}
        - ${item.path}
        - ${root}stages/outside.py
        - ${root}src/numbench/common
        - ${root}src/numbench/text
        - ${root}src/numbench/reading
        - ${root}src/numbench/scoring
        - ${root}src/numbench/baselines
        - ${root}src/numbench/corpora/settings.py
        - ${root}src/numbench/examples
        - ${root}src/numbench/workspace/outside.py
        - ${root}src/numbench/workspace/params.py
      params: ["outside.${key}"]
      outs:
        - predictions/${item.study}/${item.corpus}/outside-${key}: {cache: false}

  # The reports. All but `samples` read only what git holds.

  score:
    cmd: sh ${root}stages/run.sh score
    deps:
      - predictions
      - ${root}stages/score.py
      - ${root}src/numbench/common
      - ${root}src/numbench/text
      - ${root}src/numbench/scoring
      - ${root}src/numbench/baselines
      - ${root}src/numbench/corpora/settings.py
      - ${root}src/numbench/examples
      - ${root}src/numbench/workspace/cells.py
      - ${root}src/numbench/workspace/params.py
    params: [{params.yaml: }]
    metrics:
      - metrics: {cache: false}

  plot:
    cmd: sh ${root}stages/run.sh plot
    deps:
      - predictions
      - metrics
      - ${root}stages/plot.py
      - ${root}src/numbench/common
      - ${root}src/numbench/text
      - ${root}src/numbench/scoring
      - ${root}src/numbench/report
      - ${root}src/numbench/baselines
      - ${root}src/numbench/corpora/settings.py
      - ${root}src/numbench/examples
      - ${root}src/numbench/workspace/cells.py
      - ${root}src/numbench/workspace/params.py
    params: [{params.yaml: }]
    outs:
      - plots: {cache: false}

  tables:
    cmd: sh ${root}stages/run.sh tables
    deps:
      - predictions
      - metrics
      - ${root}stages/tables.py
      - ${root}src/numbench/common
      - ${root}src/numbench/text
      - ${root}src/numbench/scoring
      - ${root}src/numbench/report
      - ${root}src/numbench/baselines
      - ${root}src/numbench/corpora/settings.py
      - ${root}src/numbench/examples
      - ${root}src/numbench/workspace/cells.py
      - ${root}src/numbench/workspace/params.py
    params: [{params.yaml: }]
    outs:
      - tables: {cache: false}

  samples:
    cmd: sh ${root}stages/run.sh samples
    deps:
      - predictions
      - data/examples
      - ${root}stages/samples.py
      - ${root}src/numbench/common
      - ${root}src/numbench/text
      - ${root}src/numbench/scoring
      - ${root}src/numbench/report
      - ${root}src/numbench/baselines
      - ${root}src/numbench/corpora/settings.py
      - ${root}src/numbench/examples
      - ${root}src/numbench/workspace/cells.py
      - ${root}src/numbench/workspace/params.py
    params: [{params.yaml: }]
    outs: [data/samples]

  report:
    cmd: sh ${root}stages/run.sh report
    deps:
      - predictions
      - metrics
      - plots
      - tables
      - ${root}stages/report.py
      - ${root}src/numbench/common
      - ${root}src/numbench/text
      - ${root}src/numbench/scoring
      - ${root}src/numbench/report
      - ${root}src/numbench/baselines
      - ${root}src/numbench/corpora/settings.py
      - ${root}src/numbench/examples
      - ${root}src/numbench/workspace/cells.py
      - ${root}src/numbench/workspace/params.py
    params: [{params.yaml: }]
    outs:
      - report.html: {cache: false}

plots:
  - plots/png
  - plots/curves: {x: step, y: loss}
