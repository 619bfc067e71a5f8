# What the unit tests and the fuzz targets are both built from. TOP must be set.
include $(TOP)src/sources.mk

NVCC ?= nvcc
NVCC_PATH := $(if $(NVCC),$(shell command -v $(NVCC)))
CUDA_HOME ?= $(abspath $(dir $(realpath $(NVCC_PATH)))..)
CUDA_INCLUDE := $(dir $(firstword $(wildcard $(CUDA_HOME)/include/cuda.h \
	$(CUDA_HOME)/targets/*/include/cuda.h)))

FLAGS := -std=gnu11 -D_GNU_SOURCE -O2 -g -Wall -I$(TOP)src $(addprefix -idirafter ,$(CUDA_INCLUDE))
SANITIZE := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

PRODUCT_SOURCES := $(ENGINE_SOURCES) $(if $(NVCC_PATH),$(filter-out %/main.c,$(DEVICE_SOURCES)))
