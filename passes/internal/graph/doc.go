// Package graph holds the passes that replace some primitive operators by cheaper ones, and the one
// that places operators on devices.
//
// They run after decompose and before fuse, so each sees a flat list of views, scalar operators and
// kernel families. Each pass's comment gives its rewrite and says why that is safe. None may change a
// result beyond rounding and the sign of a zero, even where the data holds a NaN or an infinity.
package graph
