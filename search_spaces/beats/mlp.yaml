order: 3
parameters:
  waves: [none, difference, both]
  depth: {low: 1, high: 3, integer: true}
  width: {low: 32, high: 256, log: true, integer: true}
  activation: [relu]
  dropout: {low: 0, high: 0.4}
  noise: {low: 0, high: 0.8}
  epochs: {low: 4, high: 24, log: true, integer: true}
  batch_size: 256
  learning_rate: {low: 0.002, high: 0.02, log: true}
  weight_decay: {low: 0.01, high: 0.5, log: true}
# One network under each balancing, so that the leaderboard can say whether they help.
portfolio:
  - &plain {depth: 2, width: 96, dropout: 0.1, noise: 0.3, epochs: 10, learning_rate: 0.008, weight_decay: 0.1}
  - {<<: *plain, balance: weights}
  - {<<: *plain, balance: vae}
  - {<<: *plain, balance: autoencoder}
shared_patients:
  parameters:
    waves: [both, beat]
    noise: {low: 0, high: 0.3}
  portfolio:
    - &shared {rate: 60, depth: 2, width: 192, dropout: 0.05, noise: 0.1, epochs: 12, learning_rate: 0.005, weight_decay: 0.1}
    - {<<: *shared, balance: weights}
    - {<<: *shared, balance: vae}
    - {<<: *shared, balance: autoencoder}
