name: mitbih
title: Heartbeat classes on unseen patients, MIT-BIH
population: 43 half-hour ambulatory records, 21 for training (DS1) and 22 for the test (DS2)
home: https://doi.org/10.13026/C2F305
licence: ODC-By 1.0
credit: Moody and Mark, MIT-BIH Arrhythmia Database, PhysioNet
folder: mitdb
url: https://physionet.org/files/mitdb/1.0.0
checksums_sha256: b61158a96d5f2ca80edfb354a9a66a6324836c390a84e1966dcee2b907d6be43
leads: [MLII]
classes:
  N: [N, L, R, B, e, j]
  S: [A, a, J, S, n]
  V: [V, E, r]
  F: [F]
n_scored: 3
# Record 201 belongs to DS1, but it is the same person as DS2's 202.
records: [101, 106, 108, 109, 112, 114, 115, 116, 118, 119, 122, 124, 203, 205, 207, 208, 209, 215, 220, 223, 230]
test_records: [100, 103, 105, 111, 113, 117, 121, 123, 200, 202, 210, 212, 213, 214, 219, 221, 222, 228, 231, 232, 233, 234]
notes:
  - Macro F1 is over N, S and V. A fusion beat given one of those counts against its precision; paced and unknown beats are not scored.
  - One test patient has three quarters of the test's S beats.
