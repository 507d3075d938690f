title: Adversarial examples, on Table 1's net
about: >-
  The numbers are from a second paper, "Explaining and Harnessing Adversarial Examples" (Goodfellow,
  Shlens and Szegedy, 2015). The attack moves each pixel by 0.25, without clipping. Adversarial
  training keeps Table 1's recipe and protocol, and changes only the loss.
seeds: 3
first_seed: 5  # after Table 1's, whose runs are published without the weights that an attack needs
overrides: [experiment=mnist_mlp, "probes=[attack]"]
arms:
  plain: {label: Table 1's net, epochs: 400}
  adversarial: {label: With adversarial training, overrides: [loss=adversarial], epochs: 400}
claims:  # these are not the maxout paper's, so they are counted with the techniques
  - {id: adversarial_attack, source: technique, kind: band, text: The attack fools the net on most test digits, arm: plain, measure: attack/error, quantity: error under attack, paper: 0.894, band: share}
  - {id: adversarial_confidence, source: technique, kind: band, text: The net is confident of those mistakes, arm: plain, measure: attack/confidence, quantity: mean confidence, paper: 0.976, band: share}
  - {id: adversarial_training, source: technique, kind: number, text: The test error after adversarial training, arm: adversarial, paper: 0.0084, test_examples: 10000}
  - {id: adversarial_helps, source: technique, kind: less, text: Adversarial training lowers the test error, arm: adversarial, other: {arm: plain}, paper: -0.001}
  - {id: adversarial_resists, source: ours, kind: less, text: Adversarial training lowers the error under the exact attack, arm: adversarial, measure: attack/exact_error, quantity: difference in error under attack, other: {arm: plain}}
columns:
  - {label: Test error, measure: test_error}
  - {label: Under attack, measure: attack/error}
  - {label: Under the exact attack, measure: attack/exact_error}
budgets:
  quick: {seeds: 1}
  smoke: {seeds: 1}
