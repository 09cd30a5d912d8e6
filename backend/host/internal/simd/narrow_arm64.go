//go:build !race

package simd

import "golang.org/x/sys/cpu"

// narrowChoices returns what a level can use on this processor, from the slowest.
func narrowChoices(level string) []Narrow {
	if level != "neon" {
		return nil
	}
	choices := []Narrow{neon.narrow(pairsNEON, quadsNEON, halvesNEON, narrowNEON, block)}
	if cpu.ARM64.HasASIMDDP {
		choices = append(choices, neon.narrow(pairsNEON, quadsDotProdNEON, halvesNEON, narrowNEON, block))
	}
	if cpu.ARM64.HasI8MM {
		choices = append(choices, neon.narrow(pairsNEON, quadsI8MMNEON, halvesNEON, narrowNEON, block))
	}
	return choices
}
