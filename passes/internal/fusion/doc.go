// Package fusion gathers operators into kernels.
//
// A kernel is at most one family, such as a product, with scalar operators around it. Those after the
// family are its epilogue, and any before it are its prologue. The pass visits readers before what
// they read, and grows a cluster of operators backwards from each value that has to be stored. Each
// cluster then becomes a Primitive function. Nothing is computed twice.
package fusion
