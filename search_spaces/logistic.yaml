order: 1
parameters:
  C: {low: 0.003, high: 100, log: true}
  one_hot: [true, false]
  scale: [numbers, standard, range, none]
  log: [false, true]
  clip: [false, true]
  splines: [0, 1, 2, 3]
  missing_flags: [false, true]
  reduce: [none, f_test, chi2, collinear, pca]
  keep: {choices: [0.8, 0.6, 0.4], when: {reduce: [f_test, chi2, pca]}}
  class_weight: [none, balanced]
portfolio:
  - {C: 0.3, log: true, clip: true}
  - {C: 0.05, scale: standard, log: true, clip: true}
  - {C: 0.3, log: true, clip: true, splines: 2}
large:
  parameters: {}
  portfolio:
    - {C: 10, clip: true, splines: 3, missing_flags: true}
    - {C: 1, log: true, clip: true}
