# A cosine schedule with a short warm-up, for the demo's few epochs.
defaults: [cosine, _self_]
warmup: 20  # [ours] updates
