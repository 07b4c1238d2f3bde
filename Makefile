# The front door to CMake. docs/building.md describes each target and variable.
ARCH ?= native
BUILD ?= build/$(ARCH)
export JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
export GPUPRIM_TOOLS ?= $(CURDIR)/.tools

# The toolkit's installer does not put nvcc on PATH.
export PATH := $(PATH):/usr/local/cuda/bin
# With paths relative to the checkout, its copies share one cache.
export CCACHE_BASEDIR ?= $(CURDIR)

# Runs the script only for a target that needs CMake.
find_cmake = $$(tools/find-cmake "$(GPUPRIM_TOOLS)")
cmake = cmake=$(find_cmake) && "$$cmake"
ccache = $(shell command -v ccache)

.PHONY: all configure bench test check-kernels check-install check-packages lint format abi performance-page bundle install package clean
.NOTPARALLEL:
MAKEFLAGS += --no-print-directory

all: configure
	@$(cmake) --build "$(BUILD)" --parallel $(JOBS) $(if $(TARGET),--target $(TARGET))

configure:
	@command -v "$${CUDACXX:-nvcc}" >/dev/null || \
	  { echo "nvcc is missing. Install the CUDA toolkit, 13.0 or later, and put its bin folder on PATH." >&2; exit 1; }
	@$(cmake) -S . -B "$(BUILD)" --log-level=NOTICE $(if $(shell command -v ninja),-G Ninja) \
	  -DGPUPRIM_ARCH="$(ARCH)" -DGPUPRIM_TOOLS="$(GPUPRIM_TOOLS)" \
	  $(if $(WERROR),-DCMAKE_COMPILE_WARNING_AS_ERROR=$(WERROR)) \
	  $(foreach language,C CXX CUDA,-DCMAKE_$(language)_COMPILER_LAUNCHER=$(ccache)) $(CMAKE_FLAGS)

bench: TARGET = product
bench: all
	"$(BUILD)/bin/gpuprim" bench --suite quick -o "$(BUILD)/quick.json"

test: all
	@tools/run-tests "$(BUILD)"

check-kernels: all
	@tools/check-kernels "$(BUILD)"

check-install: TARGET = product
check-install: all
	@tools/check-install "$(find_cmake)" "$(BUILD)"

check-packages: check-install
	@tools/check-packages "$(find_cmake)" "$(BUILD)" $(ROUTES)

lint: TARGET = print_abi # For the file that it generates and includes.
lint: all
	@tools/lint "$(BUILD)" $(FILES)

format:
	@tools/format --fix $(FILES)

abi: TARGET = print_abi
abi: all
	@"$(BUILD)/bin/print_abi" >"$(BUILD)/abi.txt"
	@grep -vxFf tests/abi/abi.txt "$(BUILD)/abi.txt" | tee -a tests/abi/abi.txt

performance-page: TARGET = product
performance-page: all
	"$(BUILD)/bin/gpuprim" report docs/results/h100.json -o docs/performance.md
	@"$$(tools/conda-env "$(GPUPRIM_TOOLS)" matplotlib-base=3.10)/bin/python" tools/plot_speedups.py \
	  docs/results/h100.json docs/results/speedups.svg

bundle: all
	@tools/pack-bundle "$(BUILD)"

install: TARGET = product
install: all
	@$(cmake) --install "$(BUILD)" --prefix "$(PREFIX)"

package: ARCH = package
package: TARGET = product
package: all
	@tools/pack-release "$(find_cmake)" "$(BUILD)"

clean:
	rm -rf build
