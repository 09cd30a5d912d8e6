package host

// inspectMachine gives half of the 4 GiB that WebAssembly can address, since blocks are on the Go
// heap there, and to exhaust that is fatal.
func inspectMachine() machine { return machine{model: "WebAssembly", memoryBytes: 2 << 30} }

func adviseHugePages([]byte) {}
