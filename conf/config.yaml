# Every run starts here. docs/config.md explains each key.
#
# In the options' files a value is marked by where it comes from:
#   [paper]  Goodfellow et al., 2013      [code]  the authors' pylearn2 recipes      [ours]  our choice
defaults:
  - _self_
  - dataset: mnist_sample
  - split: mnist
  - preprocess: unit_range
  - augment: none
  - architecture: maxout_mlp
  - init: uniform
  - loss: null
  - optimizer: paper_mnist_mlp
  - schedule: paper_mnist_mlp
  - protocol: continue
  - trainer: batch_100
  - probes: []
  - experiment: null
  - budget: paper

seed: 0
name: null            # a name to display; null names the run after its experiment and seed
data_dir: null        # only ever read; null downloads into the user's cache
output_dir: outputs
force: false          # train a finished run again

# These keys reshape any list of layers. Null leaves the list as it is written.
architecture:
  depth: null         # number of hidden layers: the list is cut, or its last hidden layer repeated
  width: null         # units in the first hidden layer; the others keep their proportion to it
  pieces: null        # linear pieces of each maxout unit, in every hidden layer
  activation: maxout  # a file of conf/activation
  widen: null         # for an activation with fewer pieces: keep each layer's `filters`, or its `weights`
  batch_norm: false   # batch normalisation of each piece, before the max or the activation
  batch_norm_affine: true  # with a learnt scale and shift
  dropout: 0          # dropout probability on the input of every layer but the first, with rescaling
  input_dropout: 0    # dropout probability on the pixels, without rescaling
  max_norm: null      # the max-norm constraint of every layer, in place of each layer's own
  freeze: null        # how many of the first layers keep their initial weights

loss:                 # what is minimised, unless an option of the group is chosen
  _target_: repro.nn.losses.CrossEntropy
  label_smoothing: null  # the share of each label that is spread evenly over all the classes

optimizer:
  l2: 0               # weight decay (L2): adds l2 / 2 times the squared weights to the loss

schedule:
  warmup: null        # updates over which the learning rate rises linearly to the schedule's

trainer:
  max_epochs: null    # the most epochs in each phase
  max_examples: null  # the most examples in each of the training, validation and test sets
  max_time: null      # such as 9m or 1h30m: save and stop after this long; the same command resumes
  clip_norm: null     # gradient clipping: the largest L2 norm of all the gradients together
  ema: null           # such as 0.999: validate, save and test a moving average with this decay
  precision: auto     # fp32, bf16, or auto: bf16 where the hardware has it natively
  device: auto        # cpu, cuda, cuda:1, mps, or auto: a GPU if there is one
  threads: null       # null leaves it to PyTorch, or shares the cores among a sweep's workers
  fast: true          # false takes plain PyTorch operations everywhere
  score_test: true
  checkpoint_seconds: 300  # within an epoch; epochs end with a checkpoint too (on CUDA, once a minute)

wandb:
  mode: auto          # online, offline, disabled, or auto: online if there is a key
  project: maxout-repro  # WANDB_PROJECT takes the place of this default
  entity: null        # null: WANDB_ENTITY, or else your default entity
  group: null         # null: the study or sweep, or else the experiment
  job_type: null      # null: the study's arm
  tags: []
