//! The C ABI of the unwinder, as declared in `include/uwx.h`.
