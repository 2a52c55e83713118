# The support functions run the command.
$(UNIT_TESTS:%=%.run): $(PTOCC)
