from onnx_import.cli import main

main()
