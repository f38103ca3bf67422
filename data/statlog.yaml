extends: cleveland
name: statlog
title: Coronary disease at angiography, Statlog edition
population: 270 of the Cleveland patients
home: https://doi.org/10.24432/C57303
credit: Statlog (Heart), UCI Machine Learning Repository
files:
  - name: statlog.csv
notes:
  - Every patient is also in cleveland, so neither table validates a model of the other.
