extends: mitbih-beats
name: mitbih-two-lead
title: Heartbeat classes from two leads, with patients shared between training and test, MIT-BIH
population: the 36 records of mitbih-beats that have both MLII and V1
leads: [MLII, V1]
records: [101, 105, 106, 107, 108, 109, 111, 112, 113, 115, 116, 118, 119, 121, 122, 200, 201, 202, 203, 205, 207, 208, 209, 210, 212, 213, 214, 215, 217, 219, 220, 221, 222, 223, 228, 230]
