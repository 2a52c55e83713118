OP_PAGES := $(sort $(wildcard docs/ops/*.md))

.PHONY: update-ops test-op-pages

$(BUILD)/docs/op_tables: $(BUILD)/docs/op_tables.o $(LIBRARY_OBJECTS)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

$(BUILD)/docs/ops/%.md: $(OP_PAGES) $(BUILD)/docs/op_tables
	@mkdir -p $(@D)
	@$(BUILD)/docs/op_tables $(OP_PAGES) <docs/ops/$*.md >$@

update-ops: $(OP_PAGES:%=$(BUILD)/%) ## rewrite the tables in docs/ops from the op table
	@cp $^ docs/ops

test: test-op-pages

test-op-pages: $(OP_PAGES:%=$(BUILD)/%)
	@diff -ru docs/ops $(BUILD)/docs/ops || { echo 'docs/ops is out of date: run make update-ops'; false; }

-include $(BUILD)/docs/op_tables.d
