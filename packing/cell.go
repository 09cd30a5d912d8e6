package packing

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	// A whole number as a spreadsheet shows it: its digits may be in groups, and have a fraction of zeros.
	withPoint = regexp.MustCompile(`^([-+]?(?:\d+|[1-9]\d{0,2}(?:[,'’_\pZ]\d{2,3})*[,'’_\pZ]\d{3}))(?:\.0*)?$`)
	withComma = regexp.MustCompile(`^([-+]?(?:\d+|[1-9]\d{0,2}(?:[.'’_\pZ]\d{3})+))(?:,0*)?$`)
	eitherWay = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)
	exponent  = regexp.MustCompile(`^([-+]?\d+)(?:[.,](\d*))?[eE]\+?(\d{1,3})$`)
	notDigits = regexp.MustCompile(`[^-\d]`)

	gapPattern = regexp.MustCompile(`^(-?\d+)-(-?\d+)(?:@(\d+):(\d+))?$`)
)

// parseInteger reads a whole number as a spreadsheet may have saved it. If the
// file's separator is a comma, the decimal mark must be a point. The error is
// worded to follow the cell's text.
func parseInteger(cell string, separator rune) (int64, error) {
	if n, err := strconv.ParseInt(cell, 10, 64); err == nil {
		return n, nil
	}
	if parts := exponent.FindStringSubmatch(cell); parts != nil {
		places, _ := strconv.Atoi(parts[3]) // It has three digits at most.
		if places > len(parts[2]) {
			return 0, errors.New("may have been rounded: save it with all its digits")
		}
		cell = parts[1] + parts[2][:places] + "." + parts[2][places:]
		separator = ','
	}
	match := withPoint.FindStringSubmatch(cell)
	if match == nil && separator != ',' {
		match = withComma.FindStringSubmatch(cell)
	}
	switch {
	case match == nil:
		return 0, errors.New("is not a whole number")
	case separator != ',' && eitherWay.MatchString(cell):
		return 0, errors.New("may have a decimal mark or a thousands separator: save it with neither")
	}
	n, err := strconv.ParseInt(notDigits.ReplaceAllString(match[1], ""), 10, 64)
	if err != nil {
		return 0, errors.New("does not fit in 64 bits")
	}
	return n, nil
}

func (h header) parseGaps(cell string) (gaps []Gap, err error) {
	for text := range strings.FieldsSeq(cell) {
		match := gapPattern.FindStringSubmatch(text)
		if match == nil {
			return nil, fmt.Errorf("gap %.40q is neither lower-upper nor lower-upper@begin:end", text)
		}
		var numbers [4]int64
		for i, digits := range match[1:] {
			if numbers[i], err = strconv.ParseInt(digits, 10, 64); err != nil && digits != "" {
				return nil, fmt.Errorf("gap %.40q does not fit in 64 bits", text)
			}
		}
		gap := Gap{Begin: numbers[2], End: numbers[3]}
		if gap.Lower, gap.Upper, err = h.steps(numbers[0], numbers[1]); err != nil {
			return nil, err
		}
		gaps = append(gaps, gap)
	}
	return gaps, nil
}

// asText keeps a spreadsheet from running a cell as a formula.
func asText(cell string) string {
	if strings.IndexAny(cell, "=+-@") == 0 && strings.Trim(cell[1:], "0123456789.") != "" {
		return "'" + cell
	}
	return cell
}
