defaults: [momentum, _self_]
lr: 0.1048  # [ours] found by `repro search`
