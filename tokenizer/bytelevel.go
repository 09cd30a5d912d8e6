package tokenizer

// A byte-level vocabulary, such as GPT-2's, spells every byte as one visible character, so that no text is
// unknown to it. A visible character of Latin-1 stands for its own byte. The other 68 bytes, in order, are
// the characters from U+0100 on, which makes "Ġ" of a space.

// gpt2Words is how GPT-2 splits a text into words.
const gpt2Words = `'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`

// The characters that stand for the three ranges of invisible bytes.
const (
	firstForControls = 0x100                   // 0x00 to 0x20.
	firstForHigh     = firstForControls + 0x21 // 0x7F to 0xA0.
	forSoftHyphen    = firstForHigh + 0x22     // 0xAD.
)

func byteChar(b byte) rune {
	switch {
	case b <= ' ':
		return firstForControls + rune(b)
	case 0x7F <= b && b <= 0xA0:
		return firstForHigh + rune(b-0x7F)
	case b == 0xAD:
		return forSoftHyphen
	}
	return rune(b)
}

// charByte undoes byteChar. It returns false for a character that stands for no byte.
func charByte(r rune) (byte, bool) {
	switch {
	case r > forSoftHyphen:
		return 0, false
	case r == forSoftHyphen:
		return 0xAD, true
	case r >= firstForHigh:
		return byte(r - firstForHigh + 0x7F), true
	case r >= firstForControls:
		return byte(r - firstForControls), true
	}
	return byte(r), byteChar(byte(r)) == r
}

// asByteChars spells each byte of a piece as its character.
func (p piece) asByteChars() piece {
	wide := 0 // The bytes whose characters take two bytes. The others stay as they are.
	for i := range len(p.text) {
		if p.text[i] <= ' ' || p.text[i] >= 0x7F {
			wide++
		}
	}
	if wide == 0 {
		return p
	}
	var b builder
	b.grow(len(p.text) + wide)
	for i := range len(p.text) {
		b.addRune(byteChar(p.text[i]), p.sourceAt(i))
	}
	return b.piece()
}
