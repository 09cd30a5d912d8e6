# The generated parser is committed, so only a change to the grammar needs ANTLR and Java.
ANTLR_VERSION := 4.13.2
ANTLR_HOME ?= $(HOME)/.cache/tenon-antlr-$(ANTLR_VERSION)

$(ANTLR_HOME)/bin/antlr4:
	micromamba create -y -p $(ANTLR_HOME) -c conda-forge antlr=$(ANTLR_VERSION)

# ANTLR ends each rule with a goto that cannot be reached, which go vet refuses.
.PHONY: generate-parser
generate-parser: $(ANTLR_HOME)/bin/antlr4
	cd parser/internal/gen && \
	micromamba run -p $(ANTLR_HOME) antlr4 -Werror -Dlanguage=Go -package gen -no-listener RelayLexer.g4 RelayParser.g4 && \
	rm -f *.interp *.tokens && \
	sed -i.bak '/goto errorExit .. Trick/d' relay_parser.go && rm relay_parser.go.bak && gofmt -w .
