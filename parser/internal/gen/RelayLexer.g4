// The tokens of Relay text. No token holds a sign, so "1+2" and "%a -1" are what they seem.
lexer grammar RelayLexer;

// What follows is JSON to the end of the file, which this lexer is never asked to read.
METADATA : '#[metadata]';
PRAGMA   : '#[';

DEF       : 'def';
TYPE      : 'type';
EXTERN    : 'extern';
FN        : 'fn';
LET       : 'let';
IF        : 'if';
ELSE      : 'else';
FOR       : 'for';
MATCH     : 'match';
PARTIAL   : 'match?';
REF       : 'ref';
REF_READ  : 'ref_read';
REF_WRITE : 'ref_write';
FREE_VAR  : 'free_var';
TENSOR    : 'Tensor';
HOLE      : '_';
BOOL      : 'True' | 'False';

LPAREN    : '(';
RPAREN    : ')';
LBRACKET  : '[';
RBRACKET  : ']';
LBRACE    : '{';
RBRACE    : '}';
COMMA     : ',';
SEMICOLON : ';';
COLON     : ':';
ASSIGN    : '=';
RETURNS   : '->';
YIELDS    : '=>';
MINUS     : '-';
OPERATOR  : [*/+] | [<>] '='? | [=!] '=';

// A suffix is any run of letters and digits, so that a wrong one gets an error of its own.
INT    : DIGITS;
NUMBER : DIGITS ('.' DIGITS?)? ([eE] [+-]? DIGITS)? WORD_CHAR* | ('inf' | 'nan') 'f' DIGITS?;
STRING : OPEN_STRING '"';
SYMBOL : '?' DIGITS? | OPEN_SYMBOL '\'';
META   : 'meta[' DOTTED '][' DIGITS ']';
NAME   : DOTTED;
FIELD  : '.' DIGITS;

// "%t.0" is one token. Whether it is a name or a projection depends on what is in scope.
LOCAL  : '%' VARIABLE;
GRAPH  : '%' DIGITS;
GLOBAL : '@' VARIABLE;

SPACE        : [ \t\r\n\f]+ -> skip;
LINE_COMMENT : '//' ~[\r\n]* -> skip;
COMMENT_OPEN : '/*' -> pushMode(COMMENT);

// No rule of the parser takes these. A quote that is not closed takes its line with it, which
// saves searching that line again from each quote on it.
UNCLOSED : OPEN_STRING | OPEN_SYMBOL;
STRAY    : .;

fragment DIGITS      : [0-9]+;
fragment WORD_CHAR   : [A-Za-z0-9_];
fragment WORD        : [A-Za-z_] WORD_CHAR*;
fragment DOTTED      : WORD ('.' WORD)*;
fragment OPEN_STRING : '"' (~["\\\r\n] | '\\' ~[\r\n])*;
fragment OPEN_SYMBOL : '\'' (~['\\\r\n] | '\\' ~[\r\n])*;
fragment VARIABLE    : WORD (([./] | '::') WORD_CHAR+ | ':' [0-9] WORD_CHAR*)* | STRING;

// Comments nest. Their brackets are tokens, so that one that is never closed can be pointed at.
mode COMMENT;

NESTED_OPEN   : '/*' -> type(COMMENT_OPEN), pushMode(COMMENT);
COMMENT_CLOSE : '*/' -> popMode;
COMMENT_TEXT  : (~[*/]+ | [*/]) -> skip;
