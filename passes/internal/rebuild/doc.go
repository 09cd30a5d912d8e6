// Package rebuild holds the passes that build a function afresh: decompose, inline, and the first step
// of tile.
//
// These may learn a better type for a value, as when a callee's symbol becomes a constant, and
// [ir.Rewrite] must keep every type. So they copy each binding in order, with the symbols replaced by
// what is known of them, and run its type relation again. A condition that the relation cannot decide
// becomes a shape.check.
package rebuild
