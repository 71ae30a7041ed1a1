# A toolchain file: builds for 64-bit ARM with Debian's cross compiler, and tests under qemu-user.
# Libraries come from the arm64 packages, such as libcmocka-dev:arm64.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)

# The oldest kind of core, so that any instruction beyond ARMv8.0 fails.
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -cpu cortex-a53)
