order: 2
parameters:
  n_estimators: {low: 30, high: 400, log: true, integer: true}
  learning_rate: {low: 0.01, high: 0.3, log: true}
  max_depth: {low: 1, high: 5, integer: true}
  min_child_weight: {low: 0.5, high: 20, log: true}
  subsample: {low: 0.4, high: 1}
  colsample_bynode: {low: 0.15, high: 1}
  reg_lambda: {low: 0.1, high: 100, log: true}
  gamma: {low: 0, high: 3}
  one_hot: [false, true]
  missing_flags: [false, true]
  class_weight: [none, balanced]
portfolio:
  - {n_estimators: 150, learning_rate: 0.04, max_depth: 2, min_child_weight: 2, subsample: 0.6, colsample_bynode: 0.3, reg_lambda: 5}
  - {n_estimators: 200, learning_rate: 0.06, max_depth: 1, min_child_weight: 2, subsample: 0.6, colsample_bynode: 0.5, reg_lambda: 5}
large:
  parameters:
    n_estimators: {low: 60, high: 600, log: true, integer: true}
    learning_rate: {low: 0.015, high: 0.3, log: true}
    max_depth: {low: 2, high: 8, integer: true}
    min_child_weight: {low: 1, high: 100, log: true}
    colsample_bynode: {low: 0.25, high: 1}
  portfolio:
    - {n_estimators: 120, learning_rate: 0.07, max_depth: 5, min_child_weight: 10, subsample: 0.8, colsample_bynode: 0.5, reg_lambda: 10, missing_flags: true}
    - {n_estimators: 300, learning_rate: 0.04, max_depth: 4, min_child_weight: 5, subsample: 0.8, colsample_bynode: 0.5, reg_lambda: 5, missing_flags: true}
