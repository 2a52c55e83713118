# The figures of docs/performance.md. They need the corpus, and so are no part of `make test`.

SHARED ?= ../shared

.PHONY: bench
bench: $(PTOCC) $(BUILD)/tests/bench/measure ## measure; SHARED is the corpus's folder, PARTS picks some
	@sh tests/bench/run.sh $(abspath $^ $(SHARED)) $(PARTS)

# Static, as a child's peak memory starts from that of its parent.
$(BUILD)/tests/bench/measure: tests/bench/measure.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(STATIC) $< -o $@
