# torchvision's ResNet-18, as a whole model. Any function or class that returns a module can be named.
model:
  _target_: torchvision.models.resnet18
  weights: null  # DEFAULT downloads the weights trained on ImageNet
