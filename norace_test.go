//go:build !race

package tenon_test

const longLoop = 1_000_000

// longSession is the steps of a session whose allocations are counted.
const longSession = 2000
