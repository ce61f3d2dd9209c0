//! The C ABI of [`lockstep_uwx`], as declared and documented in `include/uwx.h` and
//! `include/uwx_cache.h`. Each function converts its arguments, calls the unwinder and
//! converts the result.
//!
//! ```
//! use uwx::constants::*;
//! use uwx::*;
//!
//! const SP: i32 = 1; // `UWX_REG_SP`
//!
//! let (env, mut sp) = (uwx_init(), 0);
//! // SAFETY: the environment and the output are valid, and nothing is read from the target.
//! unsafe {
//!     assert_eq!(uwx_set_remote(env, 0), UWX_OK);
//!     assert_eq!(uwx_init_context(env, 0x1010, 0x8000, 0x9000, 0), UWX_OK);
//!     assert_eq!((uwx_get_reg(env, SP, &mut sp), sp), (UWX_OK, 0x8000));
//!     assert_eq!(uwx_step(env), UWX_ERR_NOCALLBACKS);
//!     uwx_free(env);
//! }
//! ```
//!
//! # Safety
//!
//! An environment is *valid* if it is null, or came from [`uwx_init`], has not been freed, and
//! is in use on no other thread. Until [`uwx_set_remote`] is called, the addresses that its
//! walks lead to must be readable in this process. An output is *valid* if it is null or
//! can be written.

mod allocator;
mod answer;
mod callbacks;
pub mod constants;
mod convert;
mod env;
mod symbol_cache;
mod symbols;
mod walk;

pub use env::*;
pub use symbol_cache::SymbolCache;
pub use symbols::*;
pub use walk::*;
