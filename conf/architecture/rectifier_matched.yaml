# Model 4 as summaries often describe it: rectifiers with maxout's number of parameters.
defaults: [rectifier, _self_]
widen: weights  # [ours] layer by layer, which holds for images of any size
