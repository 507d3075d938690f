# The filter's grammar, by example. tests/runs/test_filters.py gives each filter to `repro runs`, and
# tests/end_to_end/test_page.py types it into the explorer.

# Each run is a sound one with these changes.
runs:
  aa11: {name: Maxout first try, seed: 0, optimizer.lr: 0.1, valid_error: 0.0108, wandb.tags: [a, b]}
  aa22: {name: maxout-seed1, seed: 1, optimizer.lr: 0.1, valid_error: 0.02, architecture.width: 32}
  bb33: {name: rectifier, seed: 0, optimizer.lr: 0.01, valid_error: 0.5, blew_up: true, trainer.fast: false}
  cc44: {name: "a,b", seed: 2, optimizer.lr: 1.0e+38, status: diverged, valid_error: null}
  dd55: {name: José, seed: 10, optimizer.lr: 0.001, status: failed, valid_error: null, optimizer.decay: 1, schedule.decay: 2}

# The runs that each study uses.
studies:
  first: [aa11, bb33]
  second: [bb33, dd55]

selected:
  study=first: [aa11, bb33]
  study=first study=second: [bb33]
  study!=first,second: [aa22, cc44]
  study=second seed=10: [dd55]
  "": [aa11, aa22, bb33, cc44, dd55]
  optimizer.lr=0.1: [aa11, aa22]
  lr=0.1: [aa11, aa22]
  lr==1e-1: [aa11, aa22]
  lr=.1,0.01: [aa11, aa22, bb33]
  lr!=0.1,0.01: [cc44, dd55]
  lr=1e38: [cc44]
  lr=1e+38: [cc44]
  lr<inf seed=1_0: [dd55]
  "'lr = 0.01'": [bb33]
  "'lr<0.1' seed=0": [bb33]
  lr>=0.1: [aa11, aa22, cc44]
  seed>2: [dd55]
  seed=7: []
  seed=: []
  seed=0x0: []
  valid_error=1.08%: [aa11]
  valid_error<=2%: [aa11, aa22]
  valid_error>=0: [aa11, aa22, bb33]
  valid_error=null: [cc44, dd55]
  status=failed,diverged: [cc44, dd55]
  status!=completed: [cc44, dd55]
  status=Failed: []
  status<1: []
  blew_up=true: [bb33]
  blew_up=1: []
  fast=False: [bb33]
  dataset=custom seed=1: [aa22]
  wandb.tags=b: [aa11]
  tags!=a: [aa22, bb33, cc44, dd55]
  width=32: [aa22]
  layers.0.units=32: [aa22]
  layers.1.dropout=0.2 seed=0: [aa11, bb33]
  architecture.layers.0.units=32: []
  dropout=0.2 seed=1: [aa22]
  name=a,b: [cc44]
  name="Maxout first try": [aa11]
  name=maxout: []
  id=bb33: [bb33]
  b: [bb33]
  aa1 cc: [aa11, cc44]
  aa1 cc seed=2: [cc44]
  outputs/runs/bb33: [bb33]
  maxout: [aa11, aa22]
  MAXOUT try: [aa11]
  "'first try'": [aa11]
  maxout seed=1: [aa22]
  josé: [dd55]

# What the error must say.
refused:
  optimiser.lr=1: "optimiser.lr: no run has this key. Did you mean 'optimizer.lr'?"
  sed=1: "sed: no run has this key. Did you mean 'seed'?"
  r=0.1: "r: no run has this key."
  constructor=1: "constructor: no run has this key."
  größe=1: "größe: no run has this key."
  aa1 width=32 optimizer.decay=1: "optimizer.decay: no run has this key."
  decay=1: "decay: could be optimizer.decay or protocol.decay or schedule.decay. Give the whole key."
  seed<few: "seed<few: needs a number, such as 0.02 or 2%."
  seed<: "seed<: needs a number"
  seed<1,2: "seed<1,2: needs a number"
  aa: "'aa' starts 2 ids, such as aa11 and aa22. Give more of it."
  zzz: "'zzz' is neither"
  ~nobody_: "'~nobody_' is neither"
