.PHONY: test-docs

PAGES ?= $(wildcard README.md docs/*.md docs/*/*.md docs/*.1)

test-docs: $(PTOCC) $(LIBRARY) ## run the commands of all pages, or of PAGES=FILES
	@sh tests/docs/run.sh $(BUILD) $(PAGES)

# The pages link the library with a plain `cc`, which lacks an instrumented build's runtime.
ifeq ($(filter -fsanitize=% --coverage,$(CFLAGS)),)
test: test-docs
endif
