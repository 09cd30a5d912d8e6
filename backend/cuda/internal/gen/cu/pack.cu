DEV Values value(const Params& p, idx row, idx col) {
  idx first = x_offset(p, col), column = column_offset(p, col);
  Values v = {};
  UNROLL for (int l = 0; l < W; l++)
    if (column + l < p.width) v.lane[l] = widen(p.x[first + l * p.step]);
  return v;
}
