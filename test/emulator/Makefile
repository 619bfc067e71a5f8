# The emulated CUDA driver.  Usage: make [SANITIZE=1] [check]

ROOT := ../..
BUILD := $(ROOT)/build/emulator$(if $(filter 1,$(SANITIZE)),-sanitized)

NVCC ?= nvcc
CUDA_HOME ?= $(abspath $(dir $(realpath $(shell command -v $(NVCC))))..)
CUDA_HEADER := $(firstword \
	$(wildcard $(CUDA_HOME)/include/cuda.h $(CUDA_HOME)/targets/*/include/cuda.h))

CXXFLAGS ?= -O2 -g
# /usr/include must keep its place in the search order, or libstdc++ cannot find the C library.
FLAGS := -std=c++17 -Wall -Wextra -fPIC -fvisibility=hidden -I. $(CXXFLAGS) \
	$(addprefix -isystem ,$(filter-out /usr/include/,$(dir $(CUDA_HEADER))))
ifeq ($(SANITIZE),1)
FLAGS += -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
FLAGS += -DEMULATOR_SANITIZED
endif
KERNEL_FLAGS := -I$(ROOT)/src -I$(ROOT)/cuda -include device/cuda_device.h \
	-fno-strict-aliasing -Wno-unknown-pragmas

DRIVER := $(patsubst %.cpp,$(BUILD)/%.o,$(wildcard driver/*.cpp machine/*.cpp))
KERNELS := $(patsubst $(ROOT)/%,$(BUILD)/%.o,$(wildcard $(ROOT)/cuda/*.cu))
PLANTED := $(BUILD)/tests/planted.cu.o
TESTS := $(patsubst %.cpp,$(BUILD)/%.o,$(wildcard tests/*.cpp))

.PHONY: all check clean
.DELETE_ON_ERROR:

all: $(BUILD)/libcuda.so.1

check: $(BUILD)/tests/check
	@LD_LIBRARY_PATH=$(BUILD)/tests $<

clean:
	rm -rf $(BUILD)

# The folder is a prerequisite so that removing a kernel file links the library again.
# The sanitizers' runtime is left to the program, which may have gcc's or clang's.
$(BUILD)/libcuda.so.1: $(KERNELS) $(wildcard $(ROOT)/cuda)
$(BUILD)/tests/libcuda.so.1: $(PLANTED)
$(BUILD)/libcuda.so.1 $(BUILD)/tests/libcuda.so.1: $(DRIVER) machine/static_shared.ld
	$(CXX) $(CXXFLAGS) -shared -pthread -Wl,-soname,libcuda.so.1 -Wl,-z,nodelete \
		-Wl,-T,machine/static_shared.ld -o $@ $(filter %.o,$^)

$(BUILD)/tests/check: $(TESTS) $(BUILD)/tests/libcuda.so.1
	$(CXX) $(FLAGS) -o $@ $^

$(BUILD)/%.o: %.cpp Makefile
	$(if $(CUDA_HEADER),,$(error cannot find cuda.h: put nvcc on PATH or set CUDA_HOME))
	@mkdir -p $(@D)
	$(CXX) $(FLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/%.cu.o: $(ROOT)/%.cu compile-kernels Makefile
	./compile-kernels $< $@ $(CXX) $(FLAGS) $(KERNEL_FLAGS)

$(PLANTED): tests/planted.cu compile-kernels Makefile
	./compile-kernels $< $@ $(CXX) $(FLAGS) $(KERNEL_FLAGS)

-include $(wildcard $(BUILD)/*/*.d)
