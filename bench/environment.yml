channels: [conda-forge]
dependencies:
  - python=3.12
  - pip
  - numpy
  - onnx=1.21
  - onnxscript
  - onnxruntime=1.24.*=*cpu*
  - pytorch-cpu=2.10
  - torchvision=*=cpu*
  - transformers=5.17
  - magika=1.0.3
