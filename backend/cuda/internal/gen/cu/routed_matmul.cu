DEV Values value(const Params& p, idx row, idx col) {
  idx expert = expert_of(p, row);
  float sum = 0;
  for (idx k = 0; k < p.terms; k++) sum += x_load(p, row, k).lane[0] * weights_load(p, expert, col, k).lane[0];
  return {sum};
}
