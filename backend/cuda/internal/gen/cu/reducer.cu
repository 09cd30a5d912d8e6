// A reduction in progress. Only ArgMin and ArgMax use the position, which is -1 at first.
struct Partial { acc_t x; idx at; };

DEV Partial nothing() { return {identity(), -1}; }

DEV Partial combine(Partial a, Partial b) {
  if (!ARG) return {merge(a.x, b.x), -1};
  if (a.at < 0 || b.at < 0) return a.at < 0 ? b : a;
  if (a.x == b.x || (a.x != a.x && b.x != b.x)) return (a.at < b.at) != LAST ? a : b;
  return a.x != a.x || merge(a.x, b.x) == a.x ? a : b;
}

DEV value_t conclude(Partial a, idx count) {
  if (ARG) return (value_t)greater(a.at, (idx)0);
  return (value_t)(MEAN ? op_div(a.x, (acc_t)count) : a.x);
}
