# The archive hides the library's arenas and text, so the command links its own copy.
$(PTOCC): $(call objects_of,$(call sources_in,base))

# A sanitizer guards only blocks from malloc, so there no chunk may fit in the static pages.
ifneq ($(filter -fsanitize=%,$(CFLAGS)),)
$(BUILD)/src/cli/pages.o: ALL_CPPFLAGS += -DFIRST_PAGES=1
endif
