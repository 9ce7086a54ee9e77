# Builds, tests and instruction counts for ARM, under QEMU on a Debian or Ubuntu machine.
#
# The target's own Python runs setup.py under emulation and calls a native cross compiler, so these
# builds get the flags and tags that a build on the board would.

# The emulated systems. Several checkouts can share one folder.
ARM_SYSTEMS ?= .arm
WHEELS ?= dist
ARM_BUILD := build/arm

# The oldest 64-bit boards are ARMv8.0, which is this compiler's default. 32-bit gcc assumes no NEON.
ARM_CC.aarch64-cp310 := aarch64-linux-gnu-gcc --sysroot=$(abspath $(ARM_SYSTEMS))/aarch64
# Debian's Python names its headers by their installed path; = puts that inside the sysroot.
ARM_CC.aarch64 := $(ARM_CC.aarch64-cp310) -I=/usr/include/python3.11
ARM_CC.armhf := arm-linux-gnueabihf-gcc --sysroot=$(abspath $(ARM_SYSTEMS))/armhf \
	-I=/usr/include/python3.11 -mfpu=neon

# Cython and setuptools run without their compiled parts, so the target borrows them from the venv.
arm_python = CC="$(ARM_CC.$1)" LDSHARED="$(ARM_CC.$1) -shared" \
	PYTHONPATH="$$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])')" \
	$(ARM_SYSTEMS)/$1/python

.PHONY: test-arm count-arm wheels
.PRECIOUS: $(ARM_SYSTEMS)/%/python $(ARM_BUILD)/%/.kernels

test-arm: setup $(ARM_SYSTEMS)/aarch64/python $(ARM_SYSTEMS)/armhf/python
	$(MAKE) --no-print-directory --jobs 2 --output-sync test-arm-armhf test-arm-aarch64 count-arm

test-arm-%: stage-arm-%
	cd $(ARM_BUILD)/$*/lib && $(abspath $(ARM_SYSTEMS))/$*/python -m pytest --quiet \
		--import-mode=importlib -c /dev/null --rootdir . -p no:cacheprovider \
		--confcutdir tests/unit/kernels tests/unit/kernels

# For example: make count-arm COUNT='fusion --colour bgr'
count-arm: stage-arm-aarch64 $(ARM_BUILD)/counter.so
	$(BIN)/python -m bench.instructions --python $(ARM_SYSTEMS)/aarch64/python \
		--build $(ARM_BUILD)/aarch64/lib --plugin $(ARM_BUILD)/counter.so $(COUNT)

wheels: wheel-arm-aarch64 wheel-arm-aarch64-cp310

# auditwheel tags a wheel with the oldest glibc that it really runs on.
wheel-arm-%: $(ARM_BUILD)/.generated $(ARM_SYSTEMS)/aarch64/python $(ARM_SYSTEMS)/%/python
	$(BIN)/pip install --quiet auditwheel patchelf
	rm -rf $(ARM_BUILD)/wheel-$* build/lib.linux-aarch64-*
	$(call arm_python,$*) \
		-c 'from setuptools.build_meta import build_wheel as build; build("$(ARM_BUILD)/wheel-$*")' \
		>/dev/null
	$(BIN)/auditwheel repair --wheel-dir $(WHEELS) $(ARM_BUILD)/wheel-$*/*.whl

# The checkout holds this machine's kernels, so the target gets a copy of the package with its own.
stage-arm-%: $(ARM_BUILD)/%/.kernels
	tar --create --exclude '*.so' --exclude __pycache__ edge tests | tar -xC $(ARM_BUILD)/$*/lib

# Any run of setup.py brings the generated C up to date. Under emulation that would take minutes.
$(ARM_BUILD)/.generated: $(VENV)/.kernels
	$(BIN)/python setup.py --version >/dev/null
	mkdir -p $(@D)
	touch $@

$(ARM_BUILD)/%/.kernels: $(ARM_BUILD)/.generated $(ARM_SYSTEMS)/%/python
	mkdir -p $(@D)/lib
	$(call arm_python,$*) setup.py --quiet \
		build_ext --parallel 2 --build-lib $(@D)/lib --build-temp $(@D)/objects
	touch $@

$(ARM_SYSTEMS)/%/python: | $(VENV)/.installed
	packaging/emulated-python.sh $* $(@D)

$(ARM_BUILD)/counter.so: bench/instructions/counter.c | $(ARM_SYSTEMS)/aarch64/python
	mkdir -p $(@D)
	$(CC) -O2 -shared -fPIC -o $@ $< \
		-DQEMU_MAJOR=$$(qemu-aarch64 --version | sed -n 's/.* version \([0-9]*\).*/\1/p')
