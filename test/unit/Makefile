# Tests of the engines and the kernels, without a server.
#
#   make check   builds every *_test.c under ASan and UBSan, and runs it on the emulated driver
#   make real    builds *_gpu_test.c and *_gpu_rate.c for whichever driver the loader finds

TOP := ../../
include common.mk

CHECKED := $(TOP)build/unit
REAL := $(TOP)build/unit-real

TESTS := $(filter-out $(if $(NVCC_PATH),,%_gpu_test.c),$(wildcard *_test.c))
GPU_PROGRAMS := $(wildcard *_gpu_test.c *_gpu_rate.c)
HELPERS := $(filter-out %_test.c %_rate.c,$(wildcard *.c))
LIBRARY := $(PRODUCT_SOURCES) $(HELPERS:%=test/unit/%)
ifeq ($(NVCC_PATH),)
LIBRARY := $(filter-out test/unit/gpu_%,$(LIBRARY))
endif

# Named apart, or one made without nvcc would pass for up to date with it.
ARCHIVE := library$(if $(NVCC_PATH),,-cpu).a

LIBRARIES_align := -lparasail

.PHONY: check real always
.DELETE_ON_ERROR:
.SECONDARY:

check: $(TESTS:%.c=$(CHECKED)/%)
	@$(if $(NVCC_PATH),$(MAKE) -s -C ../emulator SANITIZE=1)
	@status=0; for test in $^; do \
		LD_LIBRARY_PATH=$(TOP)build/emulator-sanitized $$test || { echo "not ok - $$test"; status=1; }; \
	done; exit $$status

real: $(GPU_PROGRAMS:%.c=$(REAL)/%)

$(CHECKED)/%.o: $(TOP)%.c
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(SANITIZE) -MMD -MP -c -o $@ $<

$(REAL)/%.o: $(TOP)%.c
	@mkdir -p $(@D)
	$(CC) $(FLAGS) -MMD -MP -c -o $@ $<

$(CHECKED)/$(ARCHIVE): $(LIBRARY:%.c=$(CHECKED)/%.o)
$(REAL)/$(ARCHIVE): $(LIBRARY:%.c=$(REAL)/%.o)
$(CHECKED)/$(ARCHIVE) $(REAL)/$(ARCHIVE):
	rm -f $@ && $(AR) rcs $@ $^

# The emulated driver has its own copy of the kernels, so any image will do.
$(CHECKED)/images.o:
	echo 'const void *const kernel_images[] = {"", 0};' | $(CC) -x c -c -o $@ -

$(TOP)build/kernel_images.o: always
	$(MAKE) -C $(TOP) build/kernel_images.o

$(CHECKED)/%_test: $(CHECKED)/test/unit/%_test.o $(CHECKED)/$(ARCHIVE) $(CHECKED)/images.o
	$(CC) $(SANITIZE) -o $@ $^ -ldl -lm $(LIBRARIES_$*)

$(GPU_PROGRAMS:%.c=$(REAL)/%): $(REAL)/%: $(REAL)/test/unit/%.o $(REAL)/$(ARCHIVE) \
		$(TOP)build/kernel_images.o
	$(CC) -o $@ $^ -ldl -lm

-include $(shell find $(CHECKED) $(REAL) -name '*.d' 2>/dev/null)
