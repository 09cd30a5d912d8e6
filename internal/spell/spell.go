// Package spell suggests what a misspelt name might have been.
package spell

import (
	"iter"
	"strings"
)

// maxLength keeps the quadratic comparison away from names that nobody typed.
const maxLength = 200

// Hint returns "; did you mean x?" for the known name nearest to name, or "" if none is near.
func Hint(name string, known iter.Seq[string]) string {
	if len(name) > maxLength {
		return ""
	}
	best := ""
	limit := (len(name) + 2) / 3
	for candidate := range known {
		d := limit + 1
		if gap := len(candidate) - len(name); max(gap, -gap) <= limit {
			d = distance(strings.ToLower(name), strings.ToLower(candidate))
		}
		if strings.HasSuffix(candidate, "."+name) { // As "relu" for "nn.relu".
			d = 0
		}
		if d < limit || d == limit && (best == "" || candidate < best) {
			best, limit = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + best + "?"
}

// distance returns the Levenshtein distance: the fewest insertions, deletions
// and substitutions that turn a into b. It keeps one row of the usual table.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			above := row[j+1]
			row[j+1] = min(diagonal, row[j]+1, above+1)
			diagonal = above
		}
	}
	return row[len(b)]
}
