order: 9
parameters:
  alpha: {low: 1.0e-6, high: 0.1, log: true}
  epochs: {low: 2, high: 30, log: true, integer: true}
  average: [true, false]
  one_hot: [true, false]
  scale: [standard, numbers, range]
  log: [true, false]
  clip: [true, false]
  splines: [0, 2]
  reduce: [none, f_test, chi2, collinear, pca]
  keep: {choices: [0.8, 0.6, 0.4], when: {reduce: [f_test, chi2, pca]}}
  class_weight: [none, balanced]
  calibrate: true
portfolio:
  - {alpha: 0.01, epochs: 8}
