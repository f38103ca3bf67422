order: 3
parameters:
  var_smoothing: {low: 1.0e-6, high: 10, log: true}
  one_hot: [false, true]
  scale: [standard, range, numbers, none]
  log: [true, false]
  clip: [true, false]
  reduce: [none, f_test, chi2, collinear, pca]
  keep: {choices: [0.8, 0.6, 0.4], when: {reduce: [f_test, chi2, pca]}}
  calibrate: true
portfolio:
  - {var_smoothing: 0.5}
  - {var_smoothing: 1.0e-6, reduce: collinear}
