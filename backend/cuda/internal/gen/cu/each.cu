// One thread for each W neighbouring elements of the result, which value() computes.

KERNEL {
  await_turn();
  idx i = ((idx)blockIdx.x * THREADS + thread()) * W;
  if (i >= p.count) return;
  idx row = i / p.columns, col = i % p.columns;
  Extras extras = fetch(p, 0, row, col);
  put(p, 0, row, col, extras, value(p, row, col));
}
