// Package simd holds the float32 inner loops, once for each instruction-set level.
package simd

import (
	"fmt"
	"strings"
)

// A Level is the set of inner loops for one instruction set.
type Level struct {
	Name string
}

// Levels returns the levels that this processor can run, from the narrowest.
func Levels() []*Level { return []*Level{{Name: "portable"}} }

// Choose returns the named level, or for "" the best one.
func Choose(name string) (*Level, error) {
	var names []string
	for _, l := range Levels() {
		if name == "" || name == l.Name {
			return l, nil
		}
		names = append(names, l.Name)
	}
	return nil, fmt.Errorf("no instruction-set level %q here: the choices are %s", name, strings.Join(names, ", "))
}
