package neon

import (
	"errors"
	"maps"
	"slices"
)

type set map[register]bool

// allocate drops the instructions that have no effect, and gives each register a number.
func allocate(code []*instruction) ([]*instruction, map[register]int, error) {
	var kept []*instruction
	var order []register
	conflicts, origins := map[register]set{}, map[register]register{}
	for i, live := range liveness(code) {
		in := code[i]
		if useless(in, live) {
			continue
		}
		kept = append(kept, in)
		reads, writes := in.registers()
		for _, w := range writes {
			order = append(order, w)
			if in.isCopy() {
				origins[w] = reads[0]
			}
			for other := range live {
				if other != w && other.vector == w.vector {
					conflict(conflicts, w, other)
					conflict(conflicts, other, w)
				}
			}
		}
	}
	numbers, err := colour(order, conflicts, origins)
	return slices.DeleteFunc(kept, func(in *instruction) bool {
		reads, writes := in.registers()
		return in.isCopy() && numbers[reads[0]] == numbers[writes[0]]
	}), numbers, err
}

func conflict(conflicts map[register]set, a, b register) {
	if conflicts[a] == nil {
		conflicts[a] = set{}
	}
	conflicts[a][b] = true
}

// colour gives each register in turn the number of its origin, or else the lowest that is free.
func colour(order []register, conflicts map[register]set, origins map[register]register) (map[register]int, error) {
	numbers := map[register]int{}
	for _, r := range order {
		if _, done := numbers[r]; done {
			continue
		}
		free := available(r.vector)
		for other := range conflicts[r] {
			if taken, ok := numbers[other]; ok {
				free = slices.DeleteFunc(free, func(n int) bool { return n == taken })
			}
		}
		if len(free) == 0 {
			return nil, errors.New("it needs more registers than arm64 has")
		}
		numbers[r] = free[0]
		if origin, ok := origins[r]; ok && slices.Contains(free, numbers[origin]) {
			numbers[r] = numbers[origin]
		}
	}
	return numbers, nil
}

// available returns the registers that Go leaves to a function. R18 belongs to the operating
// system, and those from R27 up to the assembler and the runtime.
func available(vector bool) (numbers []int) {
	for n := range 32 {
		if vector || n != 18 && n < 27 {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// useless reports whether all that in does is to write a register that is not live after it.
func useless(in *instruction, live set) bool {
	_, writes := in.registers()
	return len(writes) > 0 && !live[writes[0]] && !in.flags
}

// liveness returns, for each instruction, the registers whose values are wanted after it.
func liveness(code []*instruction) []set {
	after, atLabel := make([]set, len(code)), map[string]set{}
	for changed := true; changed; {
		changed = false
		live := set{}
		for i, in := range slices.Backward(code) {
			if in.opcode == "B" || in.opcode == "RET" {
				clear(live)
			}
			maps.Copy(live, atLabel[in.target])
			after[i] = maps.Clone(live)
			if in.label != "" && !maps.Equal(live, atLabel[in.label]) {
				atLabel[in.label], changed = after[i], true
			}
			if !useless(in, live) {
				reads, writes := in.registers()
				for _, r := range writes {
					delete(live, r)
				}
				for _, r := range reads {
					live[r] = true
				}
			}
		}
	}
	return after
}
