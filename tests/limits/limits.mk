.PHONY: test-limits

test-limits: $(PTOCC)
	@sh tests/limits/run.sh $(PTOCC)

# A sanitizer reserves more address space than the test allows.
ifeq ($(filter -fsanitize=%,$(CFLAGS)),)
test: test-limits
endif
