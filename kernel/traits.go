package kernel

// Traits implements [Family].
func (Map) Traits() Traits { return Traits{Name: "map", Epilogue: true} }

// Traits implements [Family].
func (Iota) Traits() Traits { return Traits{Name: "iota", Epilogue: true} }

// Traits implements [Family].
func (Reduce) Traits() Traits { return Traits{Name: "reduce", Operands: 1, Epilogue: true} }

// Traits implements [Family].
func (MatMul) Traits() Traits {
	return Traits{Name: "matmul", Operands: 2, Epilogue: true, UnitStride: true}
}

// Traits implements [Family].
func (Conv) Traits() Traits {
	return Traits{Name: "conv", Operands: 2, Epilogue: true, UnitStride: true}
}

// Traits implements [Family].
func (Pool) Traits() Traits {
	return Traits{Name: "pool", Operands: 1, Epilogue: true, UnitStride: true}
}

// Traits implements [Family].
func (Norm) Traits() Traits {
	return Traits{Name: "norm", Operands: 1, Epilogue: true, UnitStride: true}
}

// Traits implements [Family].
func (a Attention) Traits() Traits {
	t := Traits{Name: "attention", Operands: 3, UnitStride: true}
	if a.Masked {
		t.Operands++
	}
	if a.Selects {
		t.Operands += 2
	}
	return t
}

// Traits implements [Family].
func (Resample) Traits() Traits {
	return Traits{Name: "resample", Operands: 3, Epilogue: true, UnitStride: true}
}

// Traits implements [Family].
func (Gather) Traits() Traits { return Traits{Name: "gather", Operands: 2, Epilogue: true} }

// Traits implements [Family].
func (Scatter) Traits() Traits { return Traits{Name: "scatter", Operands: 3} }

// Traits implements [Family].
func (Sort) Traits() Traits { return Traits{Name: "sort", Operands: 1} }

// Traits implements [Family].
func (Scan) Traits() Traits { return Traits{Name: "scan", Operands: 1} }

// Traits implements [Family].
func (Pack) Traits() Traits { return Traits{Name: "pack", Operands: 1} }
