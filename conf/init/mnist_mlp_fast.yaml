defaults: [uniform, _self_]
range: 0.01197  # [ours] by `repro search`
