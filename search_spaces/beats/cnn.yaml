order: 2
parameters:
  waves: [both, difference, beat]
  rate: [120, 90, 60]
  shape: [true, false]
  residual: [false, true]
  depth: {low: 2, high: 4, integer: true}
  width: [16, 8, 24]
  kernel: [7, 5]
  dropout: {low: 0, high: 0.6}
  noise: {low: 0, high: 0.6}
  gain: {low: 0, high: 0.5}
  flip: [0.0, 0.2, 0.5]
  epochs: {low: 4, high: 12, log: true, integer: true}
  batch_size: 256
  learning_rate: {low: 0.002, high: 0.015, log: true}
  weight_decay: {low: 0.01, high: 0.5, log: true}
portfolio:
  - {depth: 3, dropout: 0.3, noise: 0.2, gain: 0.25, flip: 0.2, epochs: 8, learning_rate: 0.006, weight_decay: 0.1}
shared_patients:
  parameters:
    noise: {low: 0, high: 0.2}
    epochs: {low: 6, high: 20, log: true, integer: true}
  portfolio:
    - {residual: true, depth: 3, noise: 0.03, gain: 0.05, epochs: 10, learning_rate: 0.006, weight_decay: 0.05}
