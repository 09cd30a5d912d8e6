.PHONY: fuzz-onnx

# Fuzzes the ONNX reader and the importer.
fuzz-onnx:
	go test ./onnx -run '^$$' -fuzz FuzzImport -fuzztime 10m
