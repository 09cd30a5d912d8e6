// Package simplify holds the small, local rewrites: dropping identities, merging views, sharing equal
// values, and folding constants.
//
// Each is an [ir.Rule]. The passes simplify and fold apply them all. Later passes add a few to their
// own rules, to clean up after themselves in the same sweep. [FoldAlignments] stands apart: it runs
// with inference, since the verifier needs its result.
package simplify
