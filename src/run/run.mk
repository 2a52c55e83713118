# The kernel's `main` as string literals, one a line. The harness has what else it includes.
$(BUILD)/generated/child_main.inc: src/run/protocol.h src/run/child_main.h
	@mkdir -p $(@D)
	sed -e '/^#include "/d' -e 's/[\\"?]/\\&/g' -e 's/.*/"&\\n",/' $^ >$@

$(BUILD)/src/run/child.o: $(BUILD)/generated/child_main.inc
