defaults: [adam, _self_]
lr: 0.002556  # [ours] found by `repro search`
