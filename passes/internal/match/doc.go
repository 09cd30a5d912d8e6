// Package match answers the questions about values that several passes ask: which scalar operation a
// value applies, whether it is a view, a literal or a product, and whether it depends only on
// constants. Only [Reapply] adds anything to a module.
package match
