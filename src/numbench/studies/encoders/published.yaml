# The figures as the papers print them, with every rate in percent.

# Sakamoto and Aizawa 2021
table2:
  wp: {passages: 4329, mean_tokens: 281.8, numerals: 65783, integers_pct: 96.4, one_time_pct: 2.93, variety: 3667, duplication: 25269, mean: 1570000, median: 24}
  sp: {passages: 14821, mean_tokens: 278.2, numerals: 120105, integers_pct: 80, one_time_pct: 3.69, variety: 7944, duplication: 57372, mean: 5.55e+16, median: 5}
  ft: {passages: 3992, mean_tokens: 36.7, numerals: 10312, integers_pct: 86.7, one_time_pct: 9.74, variety: 1503, duplication: 1354, mean: 2.02e+15, median: 20}
  at: {passages: 420000, mean_tokens: 12.9, numerals: 537214, integers_pct: 98.5, one_time_pct: 0.36, variety: 4204, duplication: 22555, mean: 29800000, median: 17}
table3:
  wp:
    mwp: {hit@1: 23.8, hit@3: 32.1, hit@10: 45, mdae: 7, mdape: 42.9}
    cel: {hit@1: 28.5, hit@3: 36.6, hit@10: 49, mdae: 5.4, mdape: 25}
    ln: {hit@1: 28.5, hit@3: 37.2, hit@10: 50.2, mdae: 6, mdape: 28.6}
  sp:
    mwp: {hit@1: 40.1, hit@3: 50.2, hit@10: 63.1, mdae: 2, mdape: 50}
    cel: {hit@1: 45.5, hit@3: 55.5, hit@10: 67.7, mdae: 1, mdape: 33.3}
    ln: {hit@1: 48.4, hit@3: 57.6, hit@10: 69.2, mdae: 1, mdape: 25.5}
  ft:
    mwp: {hit@1: 19.9, hit@3: 27.8, hit@10: 43.2, mdae: 10, mdape: 85.1}
    cel: {hit@1: 40.5, hit@3: 49.1, hit@10: 60, mdae: 3, mdape: 50}
    ln: {hit@1: 40, hit@3: 48.2, hit@10: 59.4, mdae: 3, mdape: 46.7}
  at:
    mwp: {hit@1: 20.1, hit@3: 32.7, hit@10: 54.7, mdae: 7, mdape: 80}
    cel: {hit@1: 56.3, hit@3: 69.1, hit@10: 80.4, mdae: 1, mdape: 0.0994}
    ln: {hit@1: 55.7, hit@3: 68.5, hit@10: 80, mdae: 1, mdape: 0.0995}
table5:
  wp:
    cel: {hit@1: 27.4, hit@3: 35.8, hit@10: 48.6, mdae: 6, mdape: 28.6}
    reg: {hit@1: 4.19, hit@3: 7.52, hit@10: 15.2, mdae: 54, mdape: 60}
table6:
  wp:
    cel: {off_by_2: 8.5, off_by_3: 3.4, off_by_4: 1.5}
    reg: {off_by_2: 7.7, off_by_3: 1.8, off_by_4: 0.4}

# Pei, Shi and Yang. Their DROP scores are against masked answers.
masking:
  sms:
    num_on_num: {accuracy: 99.01, f1: 96.05, precision: 100, recall: 92.41}
    num_on_mask: {accuracy: 93, f1: 63.2, precision: 100, recall: 46.21}
    mask_on_mask: {accuracy: 99.64, f1: 98.6, precision: 100, recall: 97.24}
    mask_on_num: {accuracy: 99.46, f1: 97.9, precision: 99.29, recall: 96.55}
  enron:
    num_on_num: {accuracy: 98.35, f1: 98.94, precision: 99.38, recall: 98.49}
    num_on_mask: {accuracy: 99.02, f1: 99.03, precision: 99.31, recall: 98.76}
    mask_on_mask: {accuracy: 98.1, f1: 98.77, precision: 99.5, recall: 98.05}
    mask_on_num: {accuracy: 98.31, f1: 98.91, precision: 99.5, recall: 98.32}
  sms_to_enron:
    num_on_num: {accuracy: 51.12, f1: 20.51, precision: 59.69, recall: 12.38}
    num_on_mask: {accuracy: 50.15, f1: 4.43, precision: 93.3, recall: 2.27}
    mask_on_mask: {accuracy: 55.03, f1: 30.06, precision: 72.27, recall: 18.97}
    mask_on_num: {accuracy: 54.26, f1: 24.1, precision: 77.79, recall: 14.26}
  enron_to_sms:
    num_on_num: {accuracy: 63.32, f1: 39.6, precision: 25.41, recall: 89.69}
    num_on_mask: {accuracy: 66.48, f1: 41.77, precision: 27.22, recall: 89.69}
    mask_on_mask: {accuracy: 63.07, f1: 39.33, precision: 25.22, recall: 89.29}
    mask_on_num: {accuracy: 67.32, f1: 43.32, precision: 28.22, recall: 93.17}
  drop:
    num_on_num: {em_masked: 13.37, f1_masked: 20.86}
    num_on_mask: {em_masked: 14.94, f1_masked: 19.91}
    mask_on_mask: {em_masked: 15.28, f1_masked: 23.18}
    mask_on_num: {em_masked: 14.45, f1_masked: 19.44}

# Lin, Lee, Khanna and Ren 2020: hit@1 of their released predictions on the 200 public probes.
numersense:
  google-bert/bert-base-uncased: 32.0
  FacebookAI/roberta-base: 34.0
  openai-community/gpt2: 30.5
