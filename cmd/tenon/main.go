// Command tenon checks, lowers, plans, compiles, runs and times Relay programs and ONNX models.
package main

import "github.com/tenon/tenon/cli"

func main() { cli.Main() }
