order: 7
parameters:
  n_estimators: {low: 30, high: 250, log: true, integer: true}
  learning_rate: {low: 0.015, high: 0.3, log: true}
  max_depth: {low: 1, high: 4, integer: true}
  min_samples_leaf: {low: 3, high: 60, log: true, integer: true}
  l2: {low: 0.1, high: 100, log: true}
  max_features: {low: 0.15, high: 1}
  one_hot: [false, true]
  missing_flags: [false, true]
  class_weight: [none, balanced]
portfolio:
  - {n_estimators: 70, learning_rate: 0.08, max_depth: 2, min_samples_leaf: 15, l2: 5, max_features: 0.3}
large:
  parameters:
    n_estimators: {low: 50, high: 400, log: true, integer: true}
    max_depth: {low: 2, high: 8, integer: true}
    min_samples_leaf: {low: 10, high: 300, log: true, integer: true}
  portfolio:
    - {n_estimators: 100, learning_rate: 0.08, max_depth: 5, min_samples_leaf: 50, l2: 5, max_features: 0.5, missing_flags: true}
