DEV Values value(const Params& p, idx row, idx col) {
  idx at = resolve(p, index_load(p, col).lane[0]);
  return at < 0 ? Values{} : x_load(p, at, col);
}
