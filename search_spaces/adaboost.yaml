order: 12
parameters:
  n_estimators: {low: 15, high: 200, log: true, integer: true}
  learning_rate: {low: 0.03, high: 1, log: true}
  max_depth: {low: 1, high: 3, integer: true}
  one_hot: [false, true]
  reduce: [none, f_test]
  keep: {choices: [0.8, 0.6], when: {reduce: [f_test]}}
  class_weight: [none, balanced]
  calibrate: true
portfolio:
  - {n_estimators: 50, learning_rate: 0.3, max_depth: 1}
large:
  parameters:
    max_rows: 10000
  portfolio:
    - {n_estimators: 60, learning_rate: 0.5, max_depth: 2}
