DEV Values value(const Params& p, idx pixel, idx channel) {
  Cell cell = cell_of(p, pixel);
  Vec<acc_t, W> sum = {};
#pragma unroll TAPS_AT_ONCE
  for (idx tap = 0; tap < TAPS; tap++) {
    Cell c = tap_of(p, cell, tap);
    auto b = b_load(p, tap, channel);
    decltype(a_load(p, 0, 0, 0, 0, 0)) a = {};
    if (inside(p, c)) a = a_load(p, c.n, c.z, c.y, c.x, channel);
    UNROLL for (int l = 0; l < W; l++) sum.lane[l] += a_factor(a.lane[l]) * b_factor(b.lane[l]);
  }
  Values v;
  UNROLL for (int l = 0; l < W; l++) v.lane[l] = (value_t)sum.lane[l];
  return v;
}
