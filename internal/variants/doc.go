// Package variants finds the executable that suits a run's inputs, and compiles it if there is none.
//
// A source is what a program is loaded from: an ONNX model, Relay text, a module or a compiled file. A
// [Variant] is one executable made from it, and its domain is the inputs that it can run. A [Set] holds
// a source and its variants.
//
// Most programs have one variant, since a module's dimensions are symbols. An ONNX model has more in
// three cases:
//
//   - A rank or an axis depends on an input. The variant is then specialised: it is compiled for that
//     input's shape, or for its value.
//   - A run gives two sizes to one label, which ONNX allows, or breaks an assumption that the importer
//     made of a size. It gets a more cautious variant, in which every axis has its own symbol and less
//     is assumed. That runs more inputs but may be slower, so it is the later choice.
//   - A run overrides an input that has a default. In other variants the default is a constant.
//
// Under an arena limit, any variant may also have tiled copies, each planned for one set of dimensions.
//
// [Set.Select] checks a run's inputs, and searches the variants in order of last use. If none suits, it
// imports the model, telling the importer only what that asks to know, so that the new domain is as
// wide as it can be. One compilation runs at a time. Variants that compute the same weights share them.
//
// A set keeps a bounded number of variants. One that it drops is retired: it lives on, and can still be
// selected, for as long as a run or a machine holds a reference to it.
package variants
