order: 11
parameters:
  n_neighbors: {low: 3, high: 150, log: true, integer: true}
  one_hot: [false, true]
  scale: [standard, range, numbers, none]
  log: [true, false]
  clip: [true, false]
  reduce: [none, f_test, chi2, collinear, pca]
  keep: {choices: [0.8, 0.6, 0.4], when: {reduce: [f_test, chi2, pca]}}
  calibrate: true
portfolio:
  - {n_neighbors: 25}
large:
  parameters:
    n_neighbors: {low: 10, high: 300, log: true, integer: true}
    max_rows: 6000
  portfolio:
    - {n_neighbors: 80, scale: numbers}
