DEV Values value(const Params& p, idx row, idx col) {
  return column_offset(p, col) < p.width ? x_load(p, col) : Values{};
}
