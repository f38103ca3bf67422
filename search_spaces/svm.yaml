order: 8
parameters:
  kernel: [rbf, linear]
  C: {low: 0.003, high: 30, log: true}
  # Relative to the features' total variance, so that 1 suits any number of columns.
  gamma: {low: 0.02, high: 5, log: true, when: {kernel: [rbf]}}
  one_hot: [true, false]
  scale: [standard, numbers, range]
  log: [true, false]
  clip: [true, false]
  reduce: [none, f_test, chi2, collinear, pca]
  keep: {choices: [0.8, 0.6, 0.4], when: {reduce: [f_test, chi2, pca]}}
  class_weight: [none, balanced]
  calibrate: true
portfolio:
  - {C: 1, gamma: 0.2}
  - {kernel: linear, C: 0.02}
large:
  parameters:
    max_rows: 30000
  portfolio:
    - {C: 1, gamma: 0.3, scale: numbers}
