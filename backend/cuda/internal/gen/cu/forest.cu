// One thread takes a row down every tree in turn, and keeps the row's totals in the result.

DEV idx clamped(idx i, idx last) { return (idx)lesser((uidx)i, (uidx)last); }

DEV idx reached_leaf(const Params& p, idx row, idx tree) {
  idx link = root_load(p, tree).lane[0];
  for (idx node = -1; node < link && link < p.nodes;) {
    node = link;
    auto x = x_load(p, row, clamped(node_load(p, node, FEATURE).lane[0], p.features - 1)).lane[0];
    auto threshold = threshold_load(p, node).lane[0];
    link = node_load(p, node, x <= threshold ? AT_MOST : x > threshold ? ABOVE : MISSING).lane[0];
  }
  return clamped(~link, p.leaves - 1);
}

KERNEL {
  idx row = (idx)blockIdx.x * THREADS + thread();
  await_turn();
  if (row >= p.rows) return;
  for (idx target = 0; target < p.targets; target++) out_store(p, row, target, {identity()});
  for (idx tree = 0; tree < p.trees; tree++) {
    idx leaf = reached_leaf(p, row, tree);
    idx first = clamped(offset_load(p, leaf).lane[0], p.targets - p.width);
    for (idx i = 0; i < p.width; i++) {
      out_store(p, row, first + i, {merge(out_load(p, row, first + i).lane[0], leaf_load(p, leaf, i).lane[0])});
    }
  }
}
