//! The C ABI of `lockstep-dwarf`, declared in `include/libdwarf.h`.
