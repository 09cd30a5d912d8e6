// One thread for each W neighbouring elements of the result, which value() computes.

KERNEL {
  idx i = ((idx)blockIdx.x * THREADS + thread()) * W, row = i / p.columns, col = i % p.columns;
  await_turn();
  if (i >= p.count) return;
  Extras extras = fetch(p, 0, row, col);
  put(p, 0, row, col, extras, value(p, row, col));
}
