# make && make install, as for any extension. Without nvcc, or with NVCC= , the build is CPU-only.
#
#   PG_CONFIG    which PostgreSQL to build for
#   CUDA_ARCHS   which GPUs get machine code, as in '80 90'
#   WERROR=1     strict warnings, as errors

PG_CONFIG ?= pg_config
# sudo resets PATH, which must not turn `sudo make install` into a CPU-only build.
NVCC ?= $(firstword $(shell command -v nvcc) $(file <build/cuda-configuration))
CUDA_ARCHS ?= 75 80 90 100 120

EXTENSION = gpugrep
MODULE_big = gpugrep
DATA = $(wildcard sql/gpugrep--*.sql)
REGRESS = $(sort $(basename $(notdir $(wildcard test/sql/*.sql))))
REGRESS_OPTS = --inputdir=test --encoding=UTF8
ISOLATION = $(basename $(notdir $(wildcard test/specs/*.spec)))
ISOLATION_OPTS = --inputdir=test --outputdir=. --load-extension=gpugrep

include src/sources.mk
OBJS = $(SERVER_SOURCES:.c=.o) $(ENGINE_SOURCES:.c=.o)
DEVICE_OBJS = $(DEVICE_SOURCES:.c=.o) $(ENGINE_SOURCES:.c=.o) build/kernel_images.o
EXTRA_CLEAN = gpugrep_device $(DEVICE_OBJS) $(OBJS:.o=.d) $(DEVICE_OBJS:.o=.d) \
	build/cuda build/kernel_images.c build/configuration build/cuda-configuration

NVCC_PATH := $(if $(NVCC),$(shell command -v $(NVCC)))
PG_CPPFLAGS = -Isrc $(if $(NVCC_PATH),-DWITH_CUDA)
PG_CFLAGS = -fno-semantic-interposition -Wno-declaration-after-statement -MMD -MP
SHLIB_LINK = -Wl,--version-script=src/exports.map -lpcre2-8
ifeq ($(WERROR),1)
PG_CFLAGS += -Werror -Wextra -Wshadow=local -Wno-unused-parameter -Wno-missing-field-initializers
NVCC_FLAGS += --Werror all-warnings
endif

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:

# The engines are vectorised by hand, and JIT has nothing to inline from them.
override with_llvm = no

# Left out where PostgreSQL is not installed yet, so that `make demo` can install it.
PGXS := $(wildcard $(shell $(PG_CONFIG) --pgxs 2>/dev/null))
ifneq ($(PGXS),)
include $(PGXS) tools/load/program.mk
else
all install:
	$(error cannot find PGXS: install PostgreSQL's server headers, or set PG_CONFIG)
endif

include test/commands.mk packaging/commands.mk

# These files change only with the build's settings, so that changing those rebuilds.
record = @mkdir -p $(@D) && echo '$(1)' | cmp -s - $@ || echo '$(1)' >$@
.PHONY: always
build/configuration: always
	$(call record,$(PGXS) $(VERSION) $(CC) $(PG_CPPFLAGS) $(PG_CFLAGS))
build/cuda-configuration: always
	$(call record,$(NVCC_PATH) $(CUDA_ARCHS) $(NVCC_FLAGS))
$(OBJS) $(DEVICE_OBJS): build/configuration
-include $(OBJS:.o=.d) $(DEVICE_OBJS:.o=.d) $(wildcard build/cuda/*.d)

ifneq ($(NVCC_PATH),)
CUDA_HOME ?= $(abspath $(dir $(realpath $(NVCC_PATH)))..)
CUDA_INCLUDE = $(dir $(firstword $(wildcard $(CUDA_HOME)/include/cuda.h \
	$(CUDA_HOME)/targets/*/include/cuda.h)))
KERNELS = $(basename $(notdir $(wildcard cuda/*.cu)))

# PTX lets the driver compile for any other card: 90 has instructions that 75 must do without.
KNOWN_ARCHS = $(filter $(patsubst sm_%,%,$(shell $(NVCC) --list-gpu-code)),$(CUDA_ARCHS))
GENCODE = $(foreach arch,$(KNOWN_ARCHS),-gencode arch=compute_$(arch),code=sm_$(arch)) \
	$(foreach arch,$(filter 75 90,$(KNOWN_ARCHS)),-gencode arch=compute_$(arch),code=compute_$(arch))

build/cuda/%.fatbin: cuda/%.cu build/cuda-configuration
	$(if $(KNOWN_ARCHS),,$(error nvcc knows none of CUDA_ARCHS='$(CUDA_ARCHS)': write them as in '80 90'))
	@mkdir -p $(@D)
	$(NVCC) -fatbin -std=c++17 -lineinfo --threads 0 $(GENCODE) $(NVCC_FLAGS) -Isrc \
		-MMD -MP -MF $(@:.fatbin=.d) -o $@ $<

build/kernel_images.c: $(KERNELS:%=build/cuda/%.fatbin) cuda/embed
	cuda/embed $(filter %.fatbin,$^) >$@

$(DEVICE_SOURCES:.c=.o) build/kernel_images.o: override CPPFLAGS += -idirafter $(CUDA_INCLUDE)

gpugrep_device: $(DEVICE_OBJS)
	$(CC) -o $@ $^ -ldl

.PHONY: install-device uninstall-device
all: gpugrep_device
install: install-device
uninstall: uninstall-device

install-device: gpugrep_device installdirs
	$(INSTALL_PROGRAM) $< '$(DESTDIR)$(pkglibdir)/'

uninstall-device:
	rm -f '$(DESTDIR)$(pkglibdir)/gpugrep_device'
endif
