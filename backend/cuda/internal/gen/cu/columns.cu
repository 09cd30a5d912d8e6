// The right factor of a product.

DEV auto b_fetch(const Params& p, idx batch, idx k, idx n, bool wanted) {
  decltype(b_load(p, 0, 0, 0, 0)) b = {};
  if (wanted) b = PANEL ? b_load(p, batch, (uidx)n / greater(PANEL, 1), k, (uidx)n % greater(PANEL, 1))
                        : b_load(p, batch, 0, k, n);
  return b;
}
