order: 4
parameters:
  n_estimators: 100
  max_features: {low: 0.1, high: 1}
  min_samples_leaf: {low: 1, high: 40, log: true, integer: true}
  max_samples: {low: 0.3, high: 1}
  one_hot: [false, true]
  log: [true, false]
  reduce: [none, f_test]
  keep: {choices: [0.8, 0.6, 0.4], when: {reduce: [f_test]}}
  class_weight: [none, balanced]
  calibrate: [false, true]
portfolio:
  - {max_features: 0.35, min_samples_leaf: 4, max_samples: 1}
  - {max_features: 0.2, min_samples_leaf: 8, max_samples: 1, calibrate: true}
large:
  parameters:
    min_samples_leaf: {low: 3, high: 100, log: true, integer: true}
    max_samples: {low: 0.05, high: 0.5, log: true}
  portfolio:
    - {max_features: 0.6, min_samples_leaf: 15, max_samples: 0.2, calibrate: true}
