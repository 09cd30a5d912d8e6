package onnx

// What the tests that run whole programs use.
var (
	Literal                                     = literal
	Windows, SqueezeIfSingle, Doubling, Growing = windows, squeezeIfSingle, doubling, growing
)
