//go:build race

package host

// raceDetector keeps all memory on the heap, since the detector sees no other.
const raceDetector = true
