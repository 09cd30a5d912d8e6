// Package strided works out where a tensor's elements lie in memory, with symbolic sizes.
//
// A [Layout] is an offset, a shape and a stride for each axis. A transpose, a slice and a broadcast
// only change the layout. A reshape does too if the axes that it merges are evenly spaced, and
// otherwise needs a copy: [Regroup] finds those axes.
package strided
