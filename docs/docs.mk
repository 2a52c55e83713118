.PHONY: update-ops test-ops-page

$(BUILD)/docs/op_tables: $(BUILD)/docs/op_tables.o $(LIBRARY_OBJECTS)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

$(BUILD)/docs/ops.md: docs/ops.md $(BUILD)/docs/op_tables
	@$(BUILD)/docs/op_tables <$< >$@

update-ops: $(BUILD)/docs/ops.md ## rewrite the tables of docs/ops.md from the op table
	@cp $< docs/ops.md

test: test-ops-page

test-ops-page: $(BUILD)/docs/ops.md
	@diff -u docs/ops.md $< || { echo 'docs/ops.md is out of date: run make update-ops'; false; }

-include $(BUILD)/docs/op_tables.d
