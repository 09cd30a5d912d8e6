package onnx

// This file converts support vector machines, which ONNX lays out as LIBSVM does. A classifier of k
// classes has a decision for each pair of them: (0, 1), (0, 2), and so on to (k - 2, k - 1). Each
// decision is a weighted sum of the input's similarities to the support vectors of its two classes, and
// is a vote for the first class if it is positive.

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A similarity is what the literature calls the kernel of a machine.
type similarity struct {
	kind                 string
	gamma, coef0, degree float64
}

func (n *node) similarity() similarity {
	s := similarity{kind: n.choice("kernel_type", "LINEAR", "POLY", "RBF", "SIGMOID")}
	if params := n.floats("kernel_params"); len(params) > 0 {
		n.requireLength("kernel_params", len(params), 3)
		s.gamma, s.coef0 = params[0], params[1]
		s.degree = params[2]
	}
	return s
}

// similarities returns a column for each of some vectors, whose elements lie end to end.
func (n *node) similarities(s similarity, x *ir.Value, elements []float64, vectors int) *ir.Value {
	if s.kind == "RBF" {
		return n.radial(s.gamma, x, elements, vectors)
	}
	products := n.dot(x, elements, vectors, "support_vectors")
	if s.kind == "LINEAR" {
		return products
	}
	base := n.shifted(n.scaled(products, s.gamma), s.coef0)
	switch {
	case s.kind == "SIGMOID":
		return n.op(ops.Tanh, base)
	case s.degree == 2:
		return n.square(base)
	case s.degree == 3:
		return n.mul(n.square(base), base)
	}
	return n.op(ops.Power, base, like(base, s.degree))
}

// radial returns exp(-gamma |x - v|²) for each vector v, as a matrix product: the exponent is
// gamma (2 x·v - |x|² - |v|²). Those terms cancel when x is near v, so both are measured from the mean
// of the vectors. If the terms are still large, they are computed in float64.
func (n *node) radial(gamma float64, x *ir.Value, elements []float64, vectors int) *ir.Value {
	const largestInFloat32 = 32 // A term of this size is rounded by about 2e-6.
	length := n.vectorLength(elements, vectors, "support_vectors")
	n.Equal(n.dim(x, 1), types.Int(length), wrongFeatures)
	mean := make([]float64, length)
	for i, element := range elements {
		mean[i%length] += element / float64(vectors)
	}
	factors := make([]float64, len(elements))
	squares := make([]float64, vectors)
	for i, element := range elements {
		centred := element - float64(float32(mean[i%length]))
		factors[i] = 2 * gamma * centred
		squares[i/length] += gamma * centred * centred
	}
	if slices.Max(squares) > largestInFloat32 {
		x = n.cast(x, tensor.Float64)
	}
	x = n.sub(x, n.cast(floatVector(tensor.Float32, mean), x.DType()))
	exponent := n.sub(n.dot(x, factors, vectors, "support_vectors"), floatVector(x.DType(), squares))
	exponent = n.sub(exponent, n.scaled(n.reduce(kernel.Sum, n.square(x), 1), gamma))
	return n.op(ops.Exp, n.cast(exponent, tensor.Float32))
}

func svmRegressor(n *node) *ir.Value {
	x := n.cast(n.samples(), tensor.Float32)
	s, elements := n.similarity(), n.floats("support_vectors")
	if vectors := n.int("n_supports", 0); vectors != 0 {
		x = n.similarities(s, x, elements, vectors)
	}
	score := n.plus(n.dot(x, n.floats("coefficients"), 1, "coefficients"), n.floats("rho"), "rho")
	if n.flag("one_class", false) {
		score = n.where(n.less(like(score, 0), score), like(score, 1), like(score, -1))
	}
	return n.transformed(score, n.postTransform())
}

func svmClassifier(n *node) []*ir.Value {
	x := n.cast(n.samples(), tensor.Float32)
	classes := n.classes("classlabels_ints")
	k := len(classes.names)
	s, elements := n.similarity(), n.floats("support_vectors")
	slopes, intercepts := n.floats("prob_a"), n.floats("prob_b")
	transform := n.postTransform()
	counts := n.ints("vectors_per_class")
	if len(elements) == 0 { // It is a linear model, with a score for each class.
		scores := n.plus(n.dot(x, n.floats("coefficients"), k, "coefficients"), n.floats("rho"), "rho")
		return n.verdict(classes, n.best(scores), n.transformed(scores, transform))
	}
	n.requireLength("vectors_per_class", len(counts), k)
	if k < 2 {
		n.Failf("there must be at least two classes")
	}
	n.requireLength("rho", len(n.floats("rho")), k*(k-1)/2)
	decisions := n.plus(n.decisions(s, x, elements, counts), n.floats("rho"), "rho")
	// From here on the samples lie along the last axis, since there are usually far more of them.
	pairs := n.transposed(decisions)
	winner := n.reduce(kernel.ArgMax, n.votes(pairs, k), 0)
	switch {
	case len(slopes) > 0:
		n.requireLength("prob_a", len(slopes), k*(k-1)/2)
		n.requireLength("prob_b", len(intercepts), len(slopes))
		logits := n.plus(n.mul(decisions, floatVector(tensor.Float32, slopes)), intercepts, "prob_b")
		probabilities := n.coupled(n.transposed(n.op(ops.Sigmoid, n.op(ops.Negative, logits))), k)
		return n.verdict(classes, winner, n.transformed(n.transposed(probabilities), transform))
	case k == 2:
		return n.verdict(classes, winner, n.bothClasses(decisions, transform, false))
	}
	outputs := n.verdict(classes, winner, n.transformed(decisions, transform))
	n.label(1, labels{}) // Its columns are pairs, even if there are as many as classes.
	return outputs
}

// decisions returns the weighted sums, with a column for each pair of classes. The vectors of class i
// have a row of coefficients for each other class, in order.
func (n *node) decisions(s similarity, x *ir.Value, elements []float64, counts []int) *ir.Value {
	k := len(counts)
	vectors := 0
	for _, count := range counts {
		if count < 0 || count > len(elements)-vectors {
			n.Failf("vectors_per_class does not fit support_vectors")
		}
		vectors += count
	}
	all := n.similarities(s, x, elements, vectors)
	values := n.floats("coefficients")
	n.requireLength("coefficients", len(values), (k-1)*vectors)
	coefficients := n.transposed(n.reshape(floatVector(tensor.Float32, values), types.Ints(k-1, vectors)...))
	parts := make([]*ir.Value, k)
	begin := zero
	for i, count := range types.Ints(counts...) {
		parts[i] = n.matmul(n.slice(all, 1, begin, count), n.slice(coefficients, 0, begin, count))
		begin = begin.Add(count)
	}
	sums := n.concat(1, parts...)
	var ofFirst, ofSecond []int
	for i := range k {
		for j := i + 1; j < k; j++ {
			ofFirst = append(ofFirst, i*(k-1)+j-1)
			ofSecond = append(ofSecond, j*(k-1)+i)
		}
	}
	return n.add(n.lookUp(sums, intVector(ofFirst), 1), n.lookUp(sums, intVector(ofSecond), 1))
}

// contests spreads the share that the first class of each pair wins, (pairs, samples), into the share
// that class i wins from class j, (k, k, samples). A class wins nothing from itself.
func (b builder) contests(shares *ir.Value, k int) *ir.Value {
	positions := make([]int, k*k)
	signs, offsets := make([]float64, k*k), make([]float64, k*k)
	pair := 0
	for i := range k {
		for j := i + 1; j < k; j++ {
			first, second := i*k+j, j*k+i
			positions[first], positions[second] = pair, pair
			signs[first], signs[second] = 1, -1
			offsets[second] = 1
			pair++
		}
	}
	square := func(values []float64) *ir.Value {
		return b.reshape(floatVector(shares.DType(), values), types.Ints(k, k, 1)...)
	}
	spread := b.lookUp(shares, b.reshape(intVector(positions), types.Ints(k, k)...), 0)
	return b.add(b.mul(spread, square(signs)), square(offsets))
}

// votes returns the number of decisions that each class wins, as (k, samples).
func (b builder) votes(decisions *ir.Value, k int) *ir.Value {
	wins := b.cast(b.less(like(decisions, 0), decisions), tensor.Float32)
	return b.squeeze(b.reduce(kernel.Sum, b.contests(wins, k), 1), 1)
}

// coupled turns the probability that the first class of each pair beats the second, (pairs, samples),
// into the probability of each class, (k, samples).
//
// It is the second method of Wu, Lin and Weng (2004), which minimises p·Qp over the p that sum to 1, one
// class at a time. It stops where LIBSVM does, which is well short of the minimum, and so gives the same
// results. All the samples take their steps together, and one that has stopped takes steps of size 0.
func (im *importer) coupled(probabilities *ir.Value, k int) *ir.Value {
	const least, mostSweeps = 1e-7, 100
	tolerance := 0.005 / float64(k)
	wins := im.contests(im.clip(probabilities, like(probabilities, least), like(probabilities, 1-least)), k)
	losses := im.permute(wins, 1, 0, 2)
	onDiagonal := im.equal(im.positions(wins, 0), im.positions(wins, 1))
	diagonal := im.reduce(kernel.Sum, im.square(losses), 1)
	q := im.where(onDiagonal, diagonal, im.op(ops.Negative, im.mul(wins, losses)))
	diagonal = im.squeeze(diagonal, 1)

	// measure returns p, Qp, p·Qp, and which samples are still to move.
	measure := func(p *ir.Value) []*ir.Value {
		qp := im.squeeze(im.reduce(kernel.Sum, im.mul(q, im.unsqueeze(p, 0)), 1), 1)
		pqp := im.reduce(kernel.Sum, im.mul(p, qp), 0)
		residual := im.reduce(kernel.Maximum, im.op(ops.Abs, im.sub(qp, pqp)), 0)
		return []*ir.Value{p, qp, pqp, im.atMost(like(p, tolerance), residual)}
	}
	sweep := func(_ *ir.Value, state []*ir.Value) step {
		moving := state[3]
		swept := im.loop(loop{limit: ops.Int(tensor.Int64, int64(k)), carried: state[:3], body: func(i *ir.Value, state []*ir.Value) step {
			p, qp := state[0], state[1]
			pqp := state[2]
			qii, qpi := im.lookUp(diagonal, i, 0), im.lookUp(qp, i, 0)
			change := im.where(moving, im.div(im.sub(pqp, qpi), qii), like(p, 0))
			total := im.shifted(change, 1)
			return step{carried: []*ir.Value{
				im.div(im.add(p, im.where(im.equal(im.positions(p, 0), i), change, like(p, 0))), total),
				im.div(im.add(qp, im.mul(change, im.lookUp(q, i, 0))), total),
				im.div(im.add(pqp, im.mul(change, im.add(im.mul(change, qii), im.scaled(qpi, 2)))), im.square(total)),
			}}
		}})
		next := measure(swept[0])
		return step{condition: im.total(kernel.Maximum, next[3]), carried: next}
	}
	start := measure(im.stretch(like(q, 1/float64(k)), diagonal.Shape()...))
	return im.roll(loop{limit: ops.Int(tensor.Int64, mostSweeps), condition: im.total(kernel.Maximum, start[3]), carried: start, body: sweep})[0]
}
