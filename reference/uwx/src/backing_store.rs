//! Addresses in the register backing store.

/// Every 64th word, the one whose address has these bits set, collects the NaT bits of the rest.
const COLLECTION_BITS: u64 = 0x1f8;

/// The field rrb.gr of a frame marker.
const RENAME_BASE: u64 = 0x7f << 18;

/// Moves a backing store address by `registers`, skipping NaT collections. It wraps at 64 bits.
///
/// ```
/// assert_eq!(lockstep_uwx::add_to_bsp(0x11f0, 1), 0x1200);
/// assert_eq!(lockstep_uwx::add_to_bsp(0x1200, -2), 0x11e8);
/// ```
#[inline(always)]
pub fn add_to_bsp(bsp: u64, registers: i32) -> u64 {
    // Each direction divides without a sign, which is quicker than rounding down.
    let (index, count) = (
        u64::from(nat_index(bsp)),
        u64::from(registers.unsigned_abs()),
    );
    if registers >= 0 {
        bsp.wrapping_add(8 * (count + collections(count + index)))
    } else {
        bsp.wrapping_sub(8 * (count + collections(count + 62 - index)))
    }
}

/// The number of whole groups of 63 registers.
#[inline(always)]
fn collections(registers: u64) -> u64 {
    if registers < 63 {
        return 0;
    }
    core::hint::cold_path();
    // One multiplication, exact below 2^58. For `/ 63` the compiler needs six more instructions.
    const RECIPROCAL: u128 = (1u128 << 64).div_ceil(63);
    ((u128::from(registers) * RECIPROCAL) >> 64) as u64
}

/// The address of the stacked register r(32 + `number`) in the frame with this BSP and CFM.
#[inline(always)]
pub(crate) fn stacked_address(bsp: u64, cfm: u64, mut number: u8) -> u64 {
    // Only a pipelined loop renames registers, so this is tested first.
    if cfm & RENAME_BASE != 0 {
        number = renamed(cfm, number);
    }
    add_to_bsp(bsp, number.into())
}

#[cold]
fn renamed(cfm: u64, number: u8) -> u8 {
    let (rotating, base) = (
        8 * (cfm >> 14 & 0xf) as u8,
        ((cfm & RENAME_BASE) >> 18) as u8,
    );
    if number < rotating {
        (number + base) % rotating
    } else {
        number
    }
}

/// The caller's BSP, given its CFM and the callee's BSP.
#[inline(always)]
pub(crate) fn callers_bsp(bsp: u64, cfm: u64) -> u64 {
    let locals = (cfm >> 7 & 0x7f) as i32;
    add_to_bsp(bsp, -locals)
}

/// The address of the collection with the NaT bit of the register at `address`.
pub(crate) fn collection_address(address: u64) -> u64 {
    address | COLLECTION_BITS
}

/// The NaT bit of the register stored at `address`, from ar.unat or a collection.
#[inline]
pub(crate) fn nat_bit(collection: u64, address: u64) -> bool {
    collection >> nat_index(address) & 1 == 1
}

#[inline]
fn nat_index(address: u64) -> u8 {
    ((address & COLLECTION_BITS) >> 3) as u8
}
