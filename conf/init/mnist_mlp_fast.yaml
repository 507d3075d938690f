defaults: [uniform, _self_]
range: 0.01197  # [ours] found by `repro search`
