# The settings of `repro search`. Every value here is [ours].
seed: 0

# These ranges are searched when the command line gives no range of its own.
space:
  - optimizer.lr=tag(log, interval(1e-5, 10))
  - optimizer.l2=tag(log, interval(1e-7, 1e-2))
  - architecture.dropout=interval(0, 0.7)
decay:  # the learning rate decay is searched too, under a key that depends on the schedule
  repro.optim.ExponentialDecay: schedule.factor=tag(log_excess, interval(1.000001, 1.001))
  repro.optim.LinearDecay: schedule.factor=tag(log, interval(0.001, 1))
  repro.optim.StepDecay: schedule.factor=interval(0.1, 1)
  repro.optim.Plateau: schedule.factor=interval(0.1, 1)
  repro.optim.Exponential: schedule.k=tag(log, interval(1e-4, 1))
  repro.optim.InverseTime: schedule.k=tag(log, interval(1e-4, 1))

# Stage 0 runs very short trials, to find the learning rates that neither stall nor diverge.
rate_stage: {trials: 8, epochs: 1, examples: 20000}
stages:
  - {trials: 16, epochs: 3}
  - {trials: 8, epochs: 10}
shrink: 0.4  # each later stage shrinks the ranges by this factor, around the best trial so far
