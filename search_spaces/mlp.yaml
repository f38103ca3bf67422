order: 5
parameters:
  depth: {low: 1, high: 3, integer: true}
  width: {low: 8, high: 96, log: true, integer: true}
  activation: [relu, tanh]
  dropout: {low: 0, high: 0.6}
  epochs: {low: 8, high: 80, log: true, integer: true}
  batch_size: [64, 128, 256]
  learning_rate: {low: 0.001, high: 0.03, log: true}
  weight_decay: {low: 0.001, high: 3, log: true}
  one_hot: [true, false]
  scale: [numbers, standard]
  log: [true, false]
  clip: [true, false]
  reduce: [none, f_test, pca]
  keep: {choices: [0.8, 0.6], when: {reduce: [f_test, pca]}}
  class_weight: [none, balanced]
portfolio:
  - {depth: 1, width: 32, dropout: 0.3, epochs: 25, learning_rate: 0.008, weight_decay: 0.5}
  - {depth: 2, width: 32, activation: tanh, dropout: 0.3, epochs: 20, learning_rate: 0.005, weight_decay: 0.3}
large:
  parameters:
    width: {low: 16, high: 128, log: true, integer: true}
    dropout: {low: 0, high: 0.3}
    epochs: {low: 4, high: 30, log: true, integer: true}
    batch_size: [512, 256, 1024]
    weight_decay: {low: 0.001, high: 0.5, log: true}
    missing_flags: [true, false]
  portfolio:
    - {depth: 2, width: 48, epochs: 10, learning_rate: 0.01, weight_decay: 0.05}
