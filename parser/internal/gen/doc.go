// Package gen is the lexer and the parser that ANTLR generates from the two grammars beside this
// file. After a change to either, run "make generate-parser".
package gen
