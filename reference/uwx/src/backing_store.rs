//! Addresses in the register backing store.

/// Every 64th word, the one whose address has these bits set, collects the NaT bits of the rest.
const COLLECTION_BITS: u64 = 0x1f8;

/// Moves a backing store address by `registers`, skipping NaT collections. It wraps at 64 bits.
///
/// ```
/// assert_eq!(lockstep_uwx::add_to_bsp(0x11f0, 1), 0x1200);
/// assert_eq!(lockstep_uwx::add_to_bsp(0x1200, -2), 0x11e8);
/// ```
#[inline]
pub fn add_to_bsp(bsp: u64, registers: i32) -> u64 {
    let registers = i64::from(registers);
    let collections = (i64::from(nat_index(bsp)) + registers).div_euclid(63);
    bsp.wrapping_add_signed(8 * (registers + collections))
}

/// The address of the stacked register r(32 + `number`) in the frame with this BSP and CFM.
#[inline]
pub(crate) fn stacked_address(bsp: u64, cfm: u64, number: u8) -> u64 {
    let rotating = 8 * (cfm >> 14 & 0xf) as i32;
    let rename_base = (cfm >> 18 & 0x7f) as i32;
    match i32::from(number) {
        number if number < rotating => add_to_bsp(bsp, (number + rename_base) % rotating),
        number => add_to_bsp(bsp, number),
    }
}

/// The caller's BSP, given its CFM and the callee's BSP.
#[inline]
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
