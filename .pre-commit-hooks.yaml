- id: onnx-import-build
  name: onnx-import build
  description: Regenerate the models listed in pyproject.toml.
  entry: onnx-import build
  language: python
  pass_filenames: false
  always_run: true
- id: onnx-import-check
  name: onnx-import build --check
  description: Fail if the generated modules are stale.
  entry: onnx-import build --check
  language: python
  pass_filenames: false
  always_run: true
