# Every source of text; docs/reference/corpora.md describes them. `url` is one address, or a list
# that is tried in turn. `sha256` lists each valid checksum; where only git's hash of the file is
# known, `git_blob_sha1` stands in its place.

sms:
  reader: sms
  credit: "Almeida and Gomez Hidalgo, SMS Spam Collection v.1"
  licence: "CC BY 4.0"
  files:
    - name: smsspamcollection.zip
      url: https://archive.ics.uci.edu/static/public/228/sms+spam+collection.zip
      sha256:
        - "1587ea43e58e82b14ff1f5425c88e17f8496bfcdb67a583dbff9eefaf9963ce3"

# Two checksums each: the publisher's archive, then the same e-mails repacked for mirrors.
# The first host's TLS chain is incomplete. Over plain http, the checksum vouches for the file.
enron:
  reader: enron
  credit: "Metsis, Androutsopoulos and Paliouras 2006, Enron-Spam"
  licence: "None stated. Real mail, so download it and do not pass it on"
  files:
    - name: enron1.tar.gz
      url:
        - https://www2.aueb.gr/users/ion/data/enron-spam/preprocessed/enron1.tar.gz
        - http://www2.aueb.gr/users/ion/data/enron-spam/preprocessed/enron1.tar.gz
        - http://nlp.cs.aueb.gr/software_and_datasets/Enron-Spam/preprocessed/enron1.tar.gz
      sha256:
        - "3d6a1fcced6c30b1701a3fd04c6b912d7046208f6ef6f4fdcf022f64bdc6c32f"
        - "231ff59183c72997f04d6eb861307dcee836b197520521e59660f755f0a5946d"
    - name: enron2.tar.gz
      url:
        - https://www2.aueb.gr/users/ion/data/enron-spam/preprocessed/enron2.tar.gz
        - http://www2.aueb.gr/users/ion/data/enron-spam/preprocessed/enron2.tar.gz
        - http://nlp.cs.aueb.gr/software_and_datasets/Enron-Spam/preprocessed/enron2.tar.gz
      sha256:
        - "9b5bf5c4844eb4ecead52de8c676ff8761c2d7037fdc175851c88ef52c827315"
        - "09f81513263a84451cc5b38a591557c3928aef5fca8fd8e1f2fe997f19af894f"
    - name: enron3.tar.gz
      url:
        - https://www2.aueb.gr/users/ion/data/enron-spam/preprocessed/enron3.tar.gz
        - http://www2.aueb.gr/users/ion/data/enron-spam/preprocessed/enron3.tar.gz
        - http://nlp.cs.aueb.gr/software_and_datasets/Enron-Spam/preprocessed/enron3.tar.gz
      sha256:
        - "9321ca1c195b45b6f0fb795963a8020ff317e7ebac2c102205272f0b91a1ac0b"
        - "06be0db84766e9460d8a27dd560af46124a8fd8fdf4f0464b61ccbd3e6b18875"
    - name: enron4.tar.gz
      url:
        - https://www2.aueb.gr/users/ion/data/enron-spam/preprocessed/enron4.tar.gz
        - http://www2.aueb.gr/users/ion/data/enron-spam/preprocessed/enron4.tar.gz
        - http://nlp.cs.aueb.gr/software_and_datasets/Enron-Spam/preprocessed/enron4.tar.gz
      sha256:
        - "61be71c59d7e9fdf99df63b814ddbeb18e0c9e8a69ce691d8e4e8127ed3588aa"
        - "ab95425936ed0e88676c06558e53f00a9523a6cf4d8e11d5643250190eca2e86"
    - name: enron5.tar.gz
      url:
        - https://www2.aueb.gr/users/ion/data/enron-spam/preprocessed/enron5.tar.gz
        - http://www2.aueb.gr/users/ion/data/enron-spam/preprocessed/enron5.tar.gz
        - http://nlp.cs.aueb.gr/software_and_datasets/Enron-Spam/preprocessed/enron5.tar.gz
      sha256:
        - "d7b839c2a7071b6d52f1d76be8d05e66733d872614475fad7522740d7c60540d"
        - "fcd6480812906ecb732d429a78e6b950af97217547dd770187f43b2cb0f3c84e"
    - name: enron6.tar.gz
      url:
        - https://www2.aueb.gr/users/ion/data/enron-spam/preprocessed/enron6.tar.gz
        - http://www2.aueb.gr/users/ion/data/enron-spam/preprocessed/enron6.tar.gz
        - http://nlp.cs.aueb.gr/software_and_datasets/Enron-Spam/preprocessed/enron6.tar.gz
      sha256:
        - "283f70c45a7d819e0b988536fbb8e21cc17c17a22998403c2255d2c38cbfc5a0"
        - "7b52d678e05f08436cf851f3a7add5be7458019a1c199abd19146334ca90d5f9"

finnum:
  reader: finnum
  credit: "Chen, Huang, Shiue and Chen 2018, FinNum"
  licence: "Annotations CC BY-NC-SA 4.0. The tweets belong to their authors, so do not pass them on"
  files:
    - name: FinNum_training_rebuilded.json
      url: https://raw.githubusercontent.com/asbiv/STAT6016_team_op/e308b2e940ebb842626da0a7ce8fc8e55cf4c17f/data/FinNum_training_rebuilded.json
      sha256:
        - "a2278fde4d7681cfb5b01eb80d13a005690897a0f1059671b7d47d5d1797f6d7"
    - name: FinNum_dev_rebuilded.json
      url: https://raw.githubusercontent.com/asbiv/STAT6016_team_op/e308b2e940ebb842626da0a7ce8fc8e55cf4c17f/data/FinNum_dev_rebuilded.json
      sha256:
        - "0779257e0aeb96ad52f90f49debdb41997849480bc3a5a711f054ba9f7de1d48"
    - name: FinNum_test_rebuilded.json
      url: https://raw.githubusercontent.com/asbiv/STAT6016_team_op/e308b2e940ebb842626da0a7ce8fc8e55cf4c17f/data/FinNum_test_rebuilded.json
      sha256:
        - "0b4c29a63c7900a4d2462a8ef1fab7a4d5edbda8ea2e64b5bc91a03eeb625b0c"

drop_sample:
  reader: drop
  credit: "Dua et al. 2019, DROP"
  licence: "CC BY-SA 4.0"
  files:
    - name: cv_fold-0.json
      url: https://raw.githubusercontent.com/cbzheng/QDGAT/94435f5ce6ecbaf32873fce7dfbf41e28abc1d5f/raw_data/cv_fold-0.json
      sha256:
        - "9e045661aa9f4f5465e26c48f2e75b82c86f60a8776309beb57e646b47c095ea"
    - name: cv_fold-1.json
      url: https://raw.githubusercontent.com/cbzheng/QDGAT/94435f5ce6ecbaf32873fce7dfbf41e28abc1d5f/raw_data/cv_fold-1.json
      sha256:
        - "4414d0ddec6b5c4d217036281b198da069a2933e71abea33e6c0ba117fc32dcc"
    - name: cv_fold-2.json
      url: https://raw.githubusercontent.com/cbzheng/QDGAT/94435f5ce6ecbaf32873fce7dfbf41e28abc1d5f/raw_data/cv_fold-2.json
      sha256:
        - "292a160d8a5e492006dc00725132e2598c13347fe1f3efa26f48905a78b2cb08"
    - name: cv_fold-3.json
      url: https://raw.githubusercontent.com/cbzheng/QDGAT/94435f5ce6ecbaf32873fce7dfbf41e28abc1d5f/raw_data/cv_fold-3.json
      sha256:
        - "aa69c4f172e95017a68d21d5cd9c5911c7becffbe6c8fc1b082b76c891488336"
    - name: cv_fold-4.json
      url: https://raw.githubusercontent.com/cbzheng/QDGAT/94435f5ce6ecbaf32873fce7dfbf41e28abc1d5f/raw_data/cv_fold-4.json
      sha256:
        - "ecfe306841c9036e91e9876a1336b0256c08542fcdceea0e2e507b9e22ed5aa2"

drop:
  reader: drop
  credit: "Dua et al. 2019, DROP"
  licence: "CC BY-SA 4.0"
  files:
    - name: drop_dataset.zip
      url: https://s3-us-west-2.amazonaws.com/allennlp/datasets/drop/drop_dataset.zip
      sha256:
        - "39d2278a29fd729de301b111a45f434c24834f40df8f4ff116d864589e3249d6"

scigen:
  reader: scigen
  credit: "Moosavi et al. 2021, SciGen"
  licence: "CC BY-NC-SA 4.0"
  files:
    - name: train.json
      url: https://raw.githubusercontent.com/UKPLab/SciGen/e4c169d910c076bbe5fd2e90e7c809d8ae2f7227/dataset/train/few-shot/train.json
      sha256:
        - "2e814e50634c9095464a609da4384f7122cfccbb09bfa0ecd3aed5064a42930a"
    - name: dev.json
      url: https://raw.githubusercontent.com/UKPLab/SciGen/e4c169d910c076bbe5fd2e90e7c809d8ae2f7227/dataset/development/few-shot/dev.json
      sha256:
        - "d6d3e53f0399180884651fc43a6d086977ff07def5597e1b200d2f4db5d650ec"
    - name: test-CL.json
      url: https://raw.githubusercontent.com/UKPLab/SciGen/e4c169d910c076bbe5fd2e90e7c809d8ae2f7227/dataset/test/test-CL.json
      sha256:
        - "e52581a2d35bd1bbdc5866c3fdf64809912cbc79da571ff5603025bcde860e48"
    - name: test-Other.json
      url: https://raw.githubusercontent.com/UKPLab/SciGen/e4c169d910c076bbe5fd2e90e7c809d8ae2f7227/dataset/test/test-Other.json
      sha256:
        - "626e3880164d3a91ddbc270beb6abdec6e3baa5a97d891c71effb620db56a14e"

numericnlg:
  reader: numericnlg
  credit: "Suadaa et al. 2021, numericNLG"
  licence: "CC BY-SA 4.0"
  files:
    - name: table_desc_train.json
      url: https://raw.githubusercontent.com/titech-nlp/numeric-nlg/df083c76c28a429efc5e735f20b58fae8a38002d/data/table_desc_train.json
      sha256:
        - "60d69d359d8095b0890d48aa59b4b646742f7f00b5c37c6942efe827c71911b3"
    - name: table_desc_val.json
      url: https://raw.githubusercontent.com/titech-nlp/numeric-nlg/df083c76c28a429efc5e735f20b58fae8a38002d/data/table_desc_val.json
      sha256:
        - "e47a86a143e3b3e4ad0347d1402ebe765f8e3fc7b77683850912f4ac72eae0f5"
    - name: table_desc_test.json
      url: https://raw.githubusercontent.com/titech-nlp/numeric-nlg/df083c76c28a429efc5e735f20b58fae8a38002d/data/table_desc_test.json
      sha256:
        - "6415c4972bc0ce9ea82b2f4f0efdbd54629e22ea22101c20f5a243f47be7018f"

scigen_large:
  reader: scigen
  credit: "Moosavi et al. 2021, SciGen"
  licence: "CC BY-NC-SA 4.0"
  files:
    - name: train.zip
      url: https://raw.githubusercontent.com/UKPLab/SciGen/e4c169d910c076bbe5fd2e90e7c809d8ae2f7227/dataset/train/large/train.zip
      git_blob_sha1: "dd8074c0c153079cbb2fb73ae97f248c01c3f8a4"

clickbait:
  reader: lines
  credit: "Chakraborty et al. 2016"
  licence: "MIT"
  files:
    - name: clickbait_data.gz
      url: https://raw.githubusercontent.com/bhargaviparanjape/clickbait/203d979a81545ae6160ff45ffdac83e74469c97a/dataset/clickbait_data.gz
      sha256:
        - "a174ae2a377908ae58a514416c01a19c882de27fa6b1500da3774114e332a546"
    - name: non_clickbait_data.gz
      url: https://raw.githubusercontent.com/bhargaviparanjape/clickbait/203d979a81545ae6160ff45ffdac83e74469c97a/dataset/non_clickbait_data.gz
      sha256:
        - "4baa2a3cf6b28a48b765e4f763b5d5f03535caae1c70a26f680d39b0ca782a05"

examiner:
  reader: lines
  credit: "Rohit Kulkarni, The Examiner headlines"
  licence: "CC0"
  files:
    - name: examiner-headlines.txt
      url: https://raw.githubusercontent.com/vseloved/prj-nlp-2020/ff83d20e56b6fdd900371a8de0d85316b989ecb8/tasks/02-structural-linguistics/data/examiner-headlines.txt
      sha256:
        - "2d25a4f1e52994e2786c04bfcfb93cf24e8ede177c6a1395d5f5a945c34b9c2d"

numeracy600k:
  reader: numeracy600k
  credit: "Chen, Huang, Takamura and Chen 2019, Numeracy-600K"
  licence: "CC BY-NC-SA 4.0; title text CC0"
  files:
    - name: Numeracy_600K_article_title.zip
      url: https://raw.githubusercontent.com/aistairc/Numeracy-600K/ce2993ccb296c03ab4adc3c480b541eca4730750/Numeracy_600K_article_title.zip
      git_blob_sha1: "35917e237dd7bdbce194a476e682bdcf6ab71d2b"

# Probes, whose answers are words. The first file has the only test answers that are public.
numersense:
  reader: numersense
  credit: "Lin, Lee, Khanna and Ren 2020, NumerSense"
  licence: "MIT"
  files:
    - name: validation.masked.tsv
      url: https://raw.githubusercontent.com/INK-USC/NumerSense/c5cd7347bceb3698556c3aa1f0e8489d3d827098/data/validation.masked.tsv
      sha256:
        - "2859e959e533ccdd9f7e2666425787f266cef300e183834d55a1324b69874b44"
    - name: train.masked.tsv
      url: https://raw.githubusercontent.com/INK-USC/NumerSense/c5cd7347bceb3698556c3aa1f0e8489d3d827098/data/train.masked.tsv
      sha256:
        - "34cd706f4070907b8a9fa7200504bea099a6f34a343e282ae4f3a987ecd63d95"

svamp:
  reader: word_problems
  credit: "Patel, Bhattamishra and Goyal 2021, SVAMP"
  licence: "MIT"
  files:
    - name: SVAMP.json
      url: https://raw.githubusercontent.com/arkilpatel/SVAMP/689d7ccac74b9983a2ac7cc3b264f441b99e7c53/SVAMP.json
      sha256:
        - "5be77703a6d891ae476d7c082787ad361392aa02453b132516cdd5f4e7934e3e"

gsm8k:
  reader: word_problems
  credit: "Cobbe et al. 2021, GSM8K"
  licence: "MIT"
  files:
    - name: test.jsonl
      url: https://raw.githubusercontent.com/openai/grade-school-math/3101c7d5072418e28b9008a6636bde82a006892c/grade_school_math/data/test.jsonl
      sha256:
        - "3730d312f6e3440559ace48831e51066acaca737f6eabec99bccb9e4b3c39d14"
    - name: train.jsonl
      url: https://raw.githubusercontent.com/openai/grade-school-math/3101c7d5072418e28b9008a6636bde82a006892c/grade_school_math/data/train.jsonl
      sha256:
        - "17f347dc51477c50d4efb83959dbb7c56297aba886e5544ee2aaed3024813465"

tatqa:
  reader: word_problems
  credit: "Zhu et al. 2021, TAT-QA"
  licence: "CC BY 4.0"
  files:
    - name: tatqa_dataset_test_gold.json
      url: https://raw.githubusercontent.com/NExTplusplus/TAT-QA/870accc41953dcde885aabeb963d94aabdc0fbc3/dataset_raw/tatqa_dataset_test_gold.json
      sha256:
        - "c4d08418359c1d76468dec420ee748a37f48c06b63cb8ec2766f19d5d314b597"
    - name: tatqa_dataset_dev.json
      url: https://raw.githubusercontent.com/NExTplusplus/TAT-QA/870accc41953dcde885aabeb963d94aabdc0fbc3/dataset_raw/tatqa_dataset_dev.json
      sha256:
        - "8da095a819af6db3c14877c6df2d4d29960e41d1a63dd1fa853507bd2a616af5"

# Controls with known answers, which numbench generates.
facts: {reader: generated_facts, credit: Generated by numbench, licence: MIT, files: []}
larger: {reader: generated_larger, credit: Generated by numbench, licence: MIT, files: []}
topic: {reader: generated_topic, credit: Generated by numbench, licence: MIT, files: []}
winner: {reader: generated_winner, credit: Generated by numbench, licence: MIT, files: []}
largest: {reader: generated_largest, credit: Generated by numbench, licence: MIT, files: []}
decimals: {reader: generated_decimals, credit: Generated by numbench, licence: MIT, files: []}
formats: {reader: generated_formats, credit: Generated by numbench, licence: MIT, files: []}
