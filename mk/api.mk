# The record of the exported API.
.PHONY: check-api record-api test-released

API = docs/api.txt
LIST_API = mkdir -p build && go run ./internal/tools/listapi ./... >build/api.txt

# Refuses an incompatible change to the exported API, which is one that takes a line from the record.
check-api:
	@$(LIST_API)
	@grep -vxFf build/api.txt $(API); test $$? = 1 || { echo "These promises in $(API) are broken."; exit 1; }
	@diff $(API) build/api.txt || { echo "The API has grown. To promise these too, run: make record-api"; exit 1; }

record-api:
	$(LIST_API)
	cp build/api.txt $(API)

# Builds and tests the examples of the last release, unchanged, against this tree. Needs git.
RELEASED = 9e2e7f7
test-released:
	mk/test-released.sh $(RELEASED)
