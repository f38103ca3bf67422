order: 10
parameters:
  max_depth: {low: 1, high: 10, integer: true}
  min_samples_leaf: {low: 2, high: 100, log: true, integer: true}
  # How many rows' worth of the overall risk each leaf is blended with.
  smoothing: {low: 1, high: 50, log: true}
  one_hot: [false, true]
  reduce: [none, f_test, chi2, pca]
  keep: {choices: [0.8, 0.6, 0.4], when: {reduce: [f_test, chi2, pca]}}
  class_weight: [none, balanced]
portfolio:
  - {max_depth: 3, min_samples_leaf: 15, smoothing: 8}
large:
  parameters:
    max_depth: {low: 3, high: 14, integer: true}
    min_samples_leaf: {low: 10, high: 1000, log: true, integer: true}
  portfolio:
    - {max_depth: 7, min_samples_leaf: 150, smoothing: 20}
