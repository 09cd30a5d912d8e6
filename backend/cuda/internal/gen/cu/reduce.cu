// LANES threads share each element of the result. Neighbouring threads take neighbouring terms
// if ALONG is set, and otherwise neighbouring results: whichever lie together in memory. A long
// reduction is cut into parts of p.part terms, whose totals a second launch combines.

KERNEL {
  constexpr int OUTPUTS = THREADS / LANES, AT_ONCE = 8;
  __shared__ Partial partials[THREADS];
  await_turn();
  int t = thread(), lane = ALONG ? t % LANES : t / OUTPUTS;
  idx part = (idx)blockIdx.x / p.tiles;
  idx col = (idx)blockIdx.x % p.tiles * OUTPUTS + (ALONG ? t / LANES : t % OUTPUTS);
  idx end = col < p.outputs ? lesser(p.terms, (part + 1) * p.part) : 0;

  Partial total = nothing();
  for (idx first = part * p.part + lane; first < end; first += AT_ONCE * LANES) {
    Partial terms[AT_ONCE];
    UNROLL for (int i = 0; i < AT_ONCE; i++) {
      idx at = first + i * LANES;
      terms[i] = at < end ? Partial{(acc_t)x_load(p, col, at).lane[0], at} : nothing();
    }
    UNROLL for (int i = 0; i < AT_ONCE; i++) total = combine(total, terms[i]);
  }
  UNROLL for (int half = LANES / 2; half > 0; half /= 2) {
    if (lane >= half && lane < 2 * half) partials[t] = total;
    __syncthreads();
    if (lane < half) total = combine(total, partials[t + half * (ALONG ? 1 : OUTPUTS)]);
  }
  if (lane == 0 && col < p.outputs) put(p, part, 0, col, fetch(p, part, 0, col), {conclude(total, p.count)});
}
