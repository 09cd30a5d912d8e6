# Tests the page of `tenon plan --html` in a browser. Needs Chromium, such as Debian's package chromium.
CHROMIUM ?= chromium

.PHONY: test-browser
test-browser:
	go test ./internal/planview -count=1 -chromium='$(CHROMIUM)'
