// LANES threads share each row. They read it up to three times, the later ones from the cache.

// Gives each of a row's threads the sum, or the greatest, of what they all hold.
template <bool MAX> DEV value_t across_row(value_t x, value_t* warps) {
  UNROLL for (int mask = lesser(LANES, 32) / 2; mask > 0; mask /= 2) {
    value_t y = __shfl_xor_sync(~0u, x, mask);
    x = MAX ? fmax(x, y) : x + y;
  }
  if (LANES <= 32) return x;
  if (thread() % 32 == 0) warps[thread() / 32] = x;
  __syncthreads();
  warps += thread() / LANES * (LANES / 32);
  x = warps[0];
  UNROLL for (int i = 1; i < LANES / 32; i++) x = MAX ? fmax(x, warps[i]) : x + warps[i];
  return x;
}

KERNEL {
  __shared__ value_t warps[2][THREADS / 32];
  await_turn();
  idx row = (idx)blockIdx.x * (THREADS / LANES) + thread() / LANES;
  idx first = thread() % LANES * W, end = row < p.rows ? p.columns : 0;
  Extras extras = {};
  if (first < end) extras = fetch(p, 0, row, first);

  value_t centre = SOFTMAX ? minus_infinity() : 0;
  if (!RMS) {
    for (idx col = first; col < end; col += LANES * W) {
      auto x = x_load(p, row, col);
      UNROLL for (int l = 0; l < W; l++) centre = SOFTMAX ? fmax(centre, x.lane[l]) : centre + x.lane[l];
    }
    centre = across_row<SOFTMAX>(centre, warps[0]) / (SOFTMAX ? 1 : (value_t)p.columns);
  }

  value_t sum = 0;
  for (idx col = first; col < end; col += LANES * W) {
    auto x = x_load(p, row, col);
    UNROLL for (int l = 0; l < W; l++) {
      value_t d = x.lane[l] - centre;
      sum += SOFTMAX ? exp(d) : d * d;
    }
  }
  sum = across_row<false>(sum, warps[1]);
  value_t scale = LOG ? log(sum) : SOFTMAX ? 1 / sum : 1 / sqrt(sum / (value_t)p.columns + epsilon());

  for (idx col = first; col < end; col += LANES * W) {
    if (col != first) extras = fetch(p, 0, row, col);
    auto x = x_load(p, row, col);
    Values v;
    UNROLL for (int l = 0; l < W; l++) {
      value_t d = x.lane[l] - centre;
      v.lane[l] = LOG ? d - scale : (SOFTMAX ? exp(d) : d) * scale;
    }
    put(p, 0, row, col, extras, v);
  }
}
