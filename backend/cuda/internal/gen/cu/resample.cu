DEV Values value(const Params& p, idx row, idx col) {
  Values sum = {};
  for (idx tap = 0; tap < p.taps; tap++) {
    idx at = resolve(p, position_load(p, col, tap).lane[0]);
    if (at < 0) break;
    auto x = x_load(p, at, col);
    auto weight = weight_load(p, col, tap).lane[0];
    UNROLL for (int l = 0; l < W; l++) sum.lane[l] += weight * x.lane[l];
  }
  return sum;
}
