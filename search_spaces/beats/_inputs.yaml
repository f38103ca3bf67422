# What every family searches on beats, unless its own file says otherwise. First choices are the
# portfolios' defaults. The generators' ranges are coarse, so that one is often reused.
parameters:
  waves: [both, difference, beat, none]
  window: {choices: [0.6, 0.4, 1.0], when: {waves: [both, difference, beat]}}
  rate: {choices: [40, 60], when: {waves: [both, difference, beat]}}
  denoise: {choices: [false, true], when: {waves: [both, difference, beat]}}
  rhythm: [true, false]
  shape: true
  # Not searched. Few records have many S beats, so cross-validation prefers models that seldom
  # say S, and those do much worse on another database.
  simulated: 1.0
  max_per_class: 10000
  balance: [none, weights, autoencoder, vae]
  ratio: {choices: [0.3, 0.1, 0.6], when: {balance: [weights, autoencoder, vae]}}
  latent: {choices: [24, 8], when: {balance: [autoencoder, vae]}}
  generator_width: {choices: [128, 64], when: {balance: [autoencoder, vae]}}
  kl_weight: {choices: [0.3, 1.0], when: {balance: [vae]}}
shared_patients:
  parameters:
    simulated: 0.0
    max_per_class: [20000, 60000]
