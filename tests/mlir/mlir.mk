MLIR_OPT ?= mlir-opt-19

.PHONY: check-mlir

check-mlir: $(PTOCC) ## --emit=mlir goes through MLIR's own tool and back; needs mlir-opt-19
	@sh tests/mlir/run.sh $(PTOCC) $(MLIR_OPT) $(wildcard examples/*.pto examples/*/*.pto tests/golden/*/*.pto)
