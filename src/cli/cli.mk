# The archive hides the library's arenas and text, so the command links its own copy.
$(PTOCC): $(call objects_of,$(call sources_in,base))
