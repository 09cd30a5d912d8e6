package tokenizer

// An Encoding is the tokens of a text, or of a pair of texts, as a model reads them.
type Encoding []Token

// A Token is one entry of the vocabulary, at one place in an encoding.
type Token struct {
	ID int
	// Start and End are byte offsets into the text as it was given: the token came from text[Start:End].
	// Tokens that share a character each have all of it. Both are 0 unless the token came from a text.
	Start, End int
	// Word numbers the words of each text from 0. It is -1 unless the token came from a text.
	Word int
	// Type is what some models take as token_type_ids, to tell the two texts of a pair apart.
	Type   int
	Origin Origin
}

// An Origin says where a token came from.
type Origin uint8

// The origins of tokens.
const (
	FirstText  Origin = iota // The only text, or the first of a pair.
	SecondText               // The second text of a pair.
	Template                 // The post-processor's template, as [CLS] does.
	Padding
)

// IDs returns the id of each token.
func (e Encoding) IDs() []int {
	ids := make([]int, len(e))
	for i, token := range e {
		ids[i] = token.ID
	}
	return ids
}
