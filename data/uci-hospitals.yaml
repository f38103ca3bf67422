extends: cleveland
name: uci-hospitals
title: Coronary disease at angiography, four hospitals
population: 920 patients of Cleveland, Budapest, Zurich and Basel, and the Long Beach VA
files:
  - {name: uci-cleveland.csv, site: Cleveland}
  - {name: uci-hungarian.csv, site: Hungary}
  - {name: uci-switzerland.csv, site: Switzerland}
  - {name: uci-va.csv, site: VA Long Beach}
site: hospital
notes:
  - Outside Cleveland, ca is almost always missing, and Switzerland has no cholesterol values.
