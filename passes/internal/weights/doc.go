// Package weights holds the passes that choose how the factors of products are stored: their dtype
// (integers and precision), their arrangement (pack), and when they are computed (hoist).
//
// A product is a matrix product or a convolution. Its first operand is the data, and its second the
// weights. These passes only add casts and kernel.pack operators. Those that read nothing but
// constants then move into a function that runs once, at load.
package weights
