order: 5
parameters:
  waves: [none, difference, both]
  n_estimators: 60
  max_features: {low: 0.05, high: 0.2, log: true}
  min_samples_leaf: {low: 1, high: 20, log: true, integer: true}
  max_samples: {low: 0.15, high: 0.5}
portfolio:
  - {max_features: 0.15, min_samples_leaf: 3, max_samples: 0.4}
shared_patients:
  portfolio:
    - {waves: both, max_features: 0.1, min_samples_leaf: 1, max_samples: 0.4}
