order: 1
parameters:
  waves: [none, difference, both]
  n_estimators: {low: 40, high: 200, log: true, integer: true}
  learning_rate: {low: 0.06, high: 0.4, log: true}
  max_depth: {low: 3, high: 7, integer: true}
  min_child_weight: {low: 1, high: 30, log: true}
  subsample: {low: 0.5, high: 1}
  colsample_bynode: {low: 0.1, high: 0.6}
  reg_lambda: {low: 0.3, high: 30, log: true}
  gamma: 0.0
portfolio:
  - {n_estimators: 80, learning_rate: 0.15, max_depth: 5, min_child_weight: 3, subsample: 0.8, colsample_bynode: 0.25, reg_lambda: 3}
shared_patients:
  portfolio:
    - {waves: both, n_estimators: 80, learning_rate: 0.25, max_depth: 6, min_child_weight: 1, subsample: 0.8, colsample_bynode: 0.25, reg_lambda: 1}
