// One pass of Stockham's FFT, with a thread for each element that it gives. Before the pass, a signal is
// p.count interleaved sequences that have yet to be transformed. The pass splits each into p.radix.

KERNEL {
  await_turn();
  idx i = (idx)blockIdx.x * THREADS + thread();
  if (i >= p.total) return;
  idx signal = i / p.outputs, at = i % p.outputs;
  idx sequence = at % p.count, k = at / p.count % p.radix, first = at / p.count / p.radix * p.count;
  value_t re = 0, im = 0;
  for (idx j = first; j < p.n && p.inputs > 0; j += p.n / p.radix) {
    // A frequency that a one-sided spectrum leaves out is the conjugate of its mirror image.
    bool beyond = MIRRORED && j + sequence >= p.inputs;
    idx from = beyond ? p.n - j - sequence : j + sequence;
    value_t a = x_load(p, signal, from, 0).lane[0], b = x_is_complex ? x_load(p, signal, from, 1).lane[0] : 0;
    if (beyond) b = -b;
    int64 steps = (int64)k * j % p.n;
    if (2 * steps > p.n) steps -= p.n;  // A smaller angle is rounded less.
    value_t angle = (value_t)(INVERSE ? 6.283185307179586 : -6.283185307179586) * steps / p.n;
    value_t c = cos(angle), s = sin(angle);
    re += a * c - b * s;
    im += a * s + b * c;
  }
  value_t divisor = SCALES ? p.n : 1;
  out_store(p, signal, at, 0, {re / divisor});
  if (out_is_complex) out_store(p, signal, at, 1, {im / divisor});
}
