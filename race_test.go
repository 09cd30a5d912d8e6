//go:build race

package tenon_test

// longLoop is cut short for the race detector, under which each step is some twenty times slower.
const longLoop = 20_000

// longSession is cut short likewise.
const longSession = 100
