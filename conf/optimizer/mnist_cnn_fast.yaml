defaults: [adam, _self_]
lr: 0.002556  # [ours] by `repro search`
