extends: mitbih
name: mitbih-beats
title: Heartbeat classes with patients shared between training and test, MIT-BIH
population: 98,312 annotations of 42 half-hour ambulatory records
classes: {N: [N], L: [L], R: [R], A: [A], V: [V]}
other_class: U
n_scored: null
split: beat
records: [100, 101, 103, 105, 106, 107, 108, 109, 111, 112, 113, 114, 115, 116, 117, 118, 119, 121, 122, 123, 124, 200, 201, 202, 203, 205, 207, 208, 209, 210, 212, 213, 214, 215, 217, 219, 220, 221, 222, 223, 228, 230]
test_records: []
notes:
  - The split is by beat, so patients are shared, and the scores do not hold for new patients. For those, use mitbih.
  - U is every other annotation. A third of it marks a change of rhythm or of signal quality, and not a beat.
