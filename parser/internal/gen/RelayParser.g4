// The grammar of Relay text. Every choice is settled by the next two tokens, and every sequence
// is a loop, so parsing takes linear time and recurses only where the text nests.
parser grammar RelayParser;

options { tokenVocab = RelayLexer; }

module     : pragma? (definition+ | expr)? METADATA? EOF;
pragma     : '#[' NAME '=' STRING ']';
definition : def | dataType;
def        : 'def' GLOBAL function;
dataType   : 'extern'? 'type' NAME typeParams? ('{' (variant (',' variant)* ','?)? '}')?;
variant    : NAME tupleType?;

function   : typeParams? params ('->' typeExpr)? block;
typeParams : '[' (NAME (',' NAME)* ','?)? ']';
params     : '(' ((variable | attr) (',' (variable | attr))* ','?)? ')';
variable   : (LOCAL | GRAPH) braces? (':' typeExpr)?;

typeExpr     : '_' | tensorType | tupleType | functionType | refType | namedType;
tensorType   : 'Tensor' '[' shape ',' NAME ']';
shape        : '(' (infix (',' infix)* ','?)? ')';
tupleType    : '(' (typeExpr (',' typeExpr)* ','?)? ')';
functionType : 'fn' typeParams? tupleType '->' typeExpr;
refType      : 'ref' '(' typeExpr ')';
namedType    : NAME ('[' (typeExpr (',' typeExpr)* ','?)? ']')?;

block     : '{' expr '}';
expr      : statement* term (';' statement* term)*;
statement : (let | graph | freeVar) ';';
let       : 'let' variable '=' term;
graph     : GRAPH '=' term;
freeVar   : 'free_var' variable;
term      : block | infix;

// Precedence is applied afterwards, to the flat list. Dimensions and the values of attributes
// are written in this syntax too.
infix   : operand ((OPERATOR | '-') operand)*;
operand : ( LOCAL | GRAPH | GLOBAL | NAME | META | INT | NUMBER | BOOL | STRING | SYMBOL
          | 'ref' | 'ref_read' | 'ref_write'
          | negative | parens | list | lambda | ifElse | matchExpr | loop
          ) (arguments | FIELD)*;

negative  : '-' (INT | NUMBER);
parens    : '(' (expr (',' expr)* ','?)? ')';
list      : '[' (value (',' value)* ','?)? ']';
arguments : '(' ((attr | expr) (',' (attr | expr))* ','?)? ')';
lambda    : 'fn' function;
ifElse    : 'if' '(' expr ')' block 'else' (block | ifElse);
matchExpr : ('match' | 'match?') infix '{' (arm (',' arm)* ','?)? '}';
arm       : pattern '=>' expr;
loop      : 'for' '(' (NAME | SYMBOL) OPERATOR infix ')' block;

pattern        : '_' | variable | variantPattern | tuplePattern;
variantPattern : NAME tuplePattern?;
tuplePattern   : '(' (pattern (',' pattern)* ','?)? ')';

attr   : (NAME | STRING | 'type') '=' value;
value  : braces | infix;
braces : '{' ((attr | value) (',' (attr | value))* ','?)? '}';
