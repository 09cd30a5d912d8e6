package tokenizer

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// A truncation cuts an encoding that is too long.
type truncation struct {
	MaxLength int    `json:"max_length"` // 0 is no limit.
	Strategy  string `json:"strategy"`   // Which text of a pair loses tokens.
	Direction string `json:"direction"`  // Which end of a text does.
}

func (t truncation) check() error {
	if !slices.Contains([]string{"", "LongestFirst", "OnlyFirst", "OnlySecond"}, t.Strategy) {
		return fmt.Errorf("the strategy %q is not supported", t.Strategy)
	}
	return checkDirection(t.Direction)
}

func checkDirection(direction string) error {
	if !slices.Contains([]string{"", "Left", "Right"}, direction) {
		return fmt.Errorf("the direction %q is not supported", direction)
	}
	return nil
}

// room returns how many tokens the texts may have together, beside those of a template.
func (t truncation) room(around template) (int, error) {
	if t.MaxLength == 0 {
		return math.MaxInt, nil
	}
	if t.MaxLength < around.length() {
		return 0, fmt.Errorf("a length of %d leaves no room for the template's %d tokens", t.MaxLength, around.length())
	}
	return t.MaxLength - around.length(), nil
}

// apply shortens one sequence or two, so that they fit in a template.
func (t truncation) apply(around template, sequences []sequence) error {
	room, err := t.room(around)
	if err != nil {
		return err
	}
	var lengths [2]int
	for i, tokens := range sequences {
		lengths[i] = len(tokens)
	}
	lengths, err = t.share(room, lengths)
	if err != nil {
		return err
	}
	for i, tokens := range sequences {
		if t.Direction == "Left" {
			sequences[i] = tokens[len(tokens)-lengths[i]:]
		} else {
			sequences[i] = tokens[:lengths[i]]
		}
	}
	return nil
}

// share returns how many tokens each of two texts keeps.
func (t truncation) share(room int, lengths [2]int) ([2]int, error) {
	excess := lengths[0] + lengths[1] - room
	switch {
	case excess <= 0:
		return lengths, nil
	case room == 0:
		return [2]int{}, nil
	case t.Strategy == "OnlyFirst" || t.Strategy == "OnlySecond":
		cut := 0
		if t.Strategy == "OnlySecond" {
			cut = 1
		}
		lengths[cut] -= excess
		if lengths[cut] <= 0 {
			return lengths, fmt.Errorf("the strategy %s cannot truncate to %d tokens: the other text fills them", t.Strategy, t.MaxLength)
		}
		return lengths, nil
	}
	// The shorter text keeps up to half of the room, and the longer one has the rest.
	shorter := 0
	if lengths[0] > lengths[1] {
		shorter = 1
	}
	lengths[shorter] = min(lengths[shorter], room/2)
	lengths[1-shorter] = room - lengths[shorter]
	return lengths, nil
}

// A padding lengthens an encoding that is too short.
type padding struct {
	enabled   bool
	Strategy  paddingStrategy `json:"strategy"`
	Direction string          `json:"direction"`
	Multiple  int             `json:"pad_to_multiple_of"`
	ID        int             `json:"pad_id"`
	Type      int             `json:"pad_type_id"`
}

// A paddingStrategy is written "BatchLongest", or {"Fixed": 128}.
type paddingStrategy struct {
	Fixed int // 0 pads to the longest of a batch.
}

func (s *paddingStrategy) UnmarshalJSON(data []byte) error {
	if string(data) == `"BatchLongest"` {
		return nil
	}
	type plain paddingStrategy
	if err := unmarshal(data, (*plain)(s)); err != nil {
		return fmt.Errorf("padding: the strategy %s is not supported", data)
	}
	return nil
}

func (p padding) check() error {
	if max(p.Strategy.Fixed, p.Multiple) > 1<<24 {
		return errors.New("it is to more than 16,777,216 tokens")
	}
	return checkDirection(p.Direction)
}

// apply pads one encoding of a batch, given the length of the longest.
func (p padding) apply(e Encoding, length int) Encoding {
	if p.Strategy.Fixed > 0 {
		length = p.Strategy.Fixed
	}
	if p.Multiple > 0 {
		length = (length + p.Multiple - 1) / p.Multiple * p.Multiple
	}
	if !p.enabled || length <= len(e) {
		return e
	}
	filler := slices.Repeat(Encoding{{ID: p.ID, Type: p.Type, Word: -1, Origin: Padding}}, length-len(e))
	if p.Direction == "Left" {
		return append(filler, e...)
	}
	return append(e, filler...)
}

// equalize pads all the encodings of a batch.
func (p padding) equalize(batch []Encoding) {
	longest := 0
	for _, e := range batch {
		longest = max(longest, len(e))
	}
	for i, e := range batch {
		batch[i] = p.apply(e, longest)
	}
}
