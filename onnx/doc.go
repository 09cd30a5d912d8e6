// Package onnx turns an ONNX file into a typed [ir.Module]. docs/onnx.md lists
// the operators and the rules.
//
// [Parse] reads the file once. It decodes the protobuf, finds a converter for
// each operator, sorts the nodes, and drops those that no output needs.
// [Model.Import] then builds a module from it, and may be called many times.
//
// # Converters
//
// A converter is a function that builds the outputs of one node out of IR
// operators. The files op_*.go hold them, in tables by subject. A converter
// reads its inputs and attributes through a node, and builds with the short
// methods of a builder. It reports a fault by calling Failf, which does not
// return, so it has no errors to pass up. An attribute that it never reads is
// an error too.
//
// [Register] adds a converter from another package.
//
// # Shapes
//
// ONNX computes shapes with ordinary operators on small integer tensors. The
// importer evaluates that arithmetic into symbolic dimensions (see package
// static), so one module usually serves every size of input. For example, if x
// has the shape (batch, 4, 8), then
//
//	Reshape(x, Concat(Gather(Shape(x), [0]), [-1]))
//
// becomes a reshape to (batch, 32), and nothing is left to compute at run time.
//
// An extent that depends on data becomes a fresh symbol, which shape.bind
// defines. But a rank or an axis must be a constant. Where one depends on an
// input, Import returns a [NeedError], and the caller tries again with that
// input [Known]. The module is then specialised: it serves only that shape or
// value.
//
// To keep its types short, the importer also assumes that the inputs are not
// tiny, and makes the module check that. See [Assumed].
package onnx
