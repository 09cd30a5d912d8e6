// One block. Each thread counts the flags in one piece, and so learns how many come before its own.

KERNEL {
  __shared__ idx counts[THREADS];
  await_turn();
  int t = thread();
  idx first = t * p.piece, end = lesser(first + p.piece, p.length), count = 0;
  for (idx i = first; i < end; i++) count += x_load(p, i).lane[0];
  counts[t] = count;
  __syncthreads();
  idx before = 0, total = 0;
  for (int i = 0; i < THREADS; i++) {
    if (i == t) before = total;
    total += counts[i];
  }
#ifdef COUNT
  if (t == THREADS - 1) out_store(p, 0, {before + count});
#else
  for (idx i = first; i < end && before < p.room; i++)
    if (x_load(p, i).lane[0]) store_coordinates(p, before++, i);
  for (idx column = total + t; column < p.room; column += THREADS) store_coordinates(p, column, 0);
#endif
}
