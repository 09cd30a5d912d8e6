// Package bytesize reads and writes amounts of memory, such as "1.5MiB".
package bytesize

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Format rounds n to the largest binary unit that it reaches.
func Format(n int64) string {
	for i, unit := range slices.Backward([]string{"KiB", "MiB", "GiB", "TiB"}) {
		if scale := int64(1) << (10 * (i + 1)); n >= scale {
			return fmt.Sprintf("%.2f %s", math.Round(100*float64(n)/float64(scale))/100, unit)
		}
	}
	return fmt.Sprintf("%d B", n)
}

var (
	pattern = regexp.MustCompile(`^(\d{1,30}(?:\.\d{1,30})?) ?([a-z]*)$`)
	units   = map[string]int64{
		"": 1, "b": 1, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
	}
)

// A Flag is a number of bytes on a command line, which may have a unit. It is rounded down.
type Flag int64

// Set reads the flag's text.
func (f *Flag) Set(text string) error {
	match := pattern.FindStringSubmatch(strings.ToLower(text))
	if match == nil || units[match[2]] == 0 {
		return errors.New("write a size such as 1048576, 64KiB, 1.5MiB or 2GB")
	}
	exact, _ := new(big.Rat).SetString(match[1])
	exact.Mul(exact, big.NewRat(units[match[2]], 1))
	bytes := new(big.Int).Quo(exact.Num(), exact.Denom())
	if !bytes.IsInt64() {
		return errors.New("the size does not fit in 64 bits")
	}
	*f = Flag(bytes.Int64())
	return nil
}

func (f *Flag) String() string { return strconv.FormatInt(int64(*f), 10) }

// Type names the flag's value in help.
func (*Flag) Type() string { return "size" }
