# libFuzzer targets, under ASan and UBSan. docs/development.md describes them.
#
#   make fuzz    runs each target for DURATION seconds, and keeps its corpus for the next time
#   make check   runs each a fixed number of times, from its seeds alone

TOP := ../../
include $(TOP)test/unit/common.mk

CLANG ?= clang
DURATION ?= 60
TARGETS ?= $(filter-out $(if $(NVCC_PATH),,request),$(patsubst %_fuzz.c,%,$(wildcard *_fuzz.c))) \
	queries extract

# The last two are SQL, with a server of their own, and `make test` has their short runs.
PROGRAMS := $(filter-out queries extract,$(TARGETS))

BUILD := $(TOP)build/fuzz
HELPERS := $(filter-out %_fuzz.c $(if $(NVCC_PATH),,request_%),$(wildcard *.c))
LIBRARY := $(PRODUCT_SOURCES) $(HELPERS:%=test/fuzz/%)

# The most bytes in an input, and the runs of `make check`.
LENGTH := 600
RUNS := 10000
%-matrix: LENGTH := 4096
%-search: RUNS := 1500
%-page: LENGTH := 8193
%-request: LENGTH := 400000
%-request: RUNS := 400

# The self-checks' requests are the seeds.
$(BUILD)/request: LINK := -Wl,--wrap=gpu_run

# A plan goes on computing addresses from the NULL of a failed allocation, and never uses them.
$(DEVICE_SOURCES:%.c=$(BUILD)/%.o): SANITIZE += -fno-sanitize=pointer-overflow

# Usage: $(call run,CORPUS,OPTIONS)
run = mkdir -p $(1) && export LD_LIBRARY_PATH=$(TOP)build/emulator-sanitized && \
	if CORPUS=$(1) $< $(2) -max_len=$(LENGTH) -len_control=0 -timeout=120 -artifact_prefix=$<- \
		$(1) >$<.log 2>&1; \
	then sed -n 's/^Done/$*:/p' $<.log; \
	else grep -v '^\#[0-9]' $<.log; false; fi

.PHONY: fuzz fuzz-queries fuzz-extract check emulator
.DELETE_ON_ERROR:
.SECONDARY:

fuzz: $(TARGETS:%=fuzz-%)
check: $(PROGRAMS:%=check-%)
fuzz-request check-request: | emulator

fuzz-queries:
	@./queries test/pgtap/generated_queries.sql $(DURATION)

fuzz-extract:
	@./queries test/pgtap/encodings/extract.sql $(DURATION)

fuzz-%: $(BUILD)/%
	@$(call run,$<.corpus,-max_total_time=$(DURATION) -entropic_scale_per_exec_time=1)

check-%: $(BUILD)/%
	@rm -rf $<.seeds
	@$(call run,$<.seeds,-seed=1 -runs=$(RUNS) -reload=0)

emulator:
	@$(MAKE) -s -C ../emulator SANITIZE=1

$(BUILD)/%.o: $(TOP)%.c
	@mkdir -p $(@D)
	$(CLANG) $(FLAGS) $(SANITIZE) -w -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

$(BUILD)/library.a: $(LIBRARY:%.c=$(BUILD)/%.o)
	rm -f $@ && $(AR) rcs $@ $^

$(PROGRAMS:%=$(BUILD)/%): $(BUILD)/%: $(BUILD)/test/fuzz/%_fuzz.o $(BUILD)/library.a
	$(CLANG) $(SANITIZE) -fsanitize=fuzzer -fsanitize-link-c++-runtime $(LINK) -o $@ $^

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
