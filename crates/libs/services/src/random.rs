//! `libSceRandom`: the host's own random numbers.

use setebos_abi::{Ptr, SceError, SceResult, export};

const LIBRARY: &str = "libSceRandom";

const INVALID: SceError = SceError(0x817c_0016);
const FATAL: SceError = SceError(0x817c_00ff);

#[export]
fn sceRandomGetRandomNumber(out: Ptr<u8>, size: u64) -> SceResult {
    let mut bytes = [0; 64];
    let bytes = bytes.get_mut(..size as usize).ok_or(INVALID)?;
    getrandom::fill(bytes).map_err(|_| FATAL)?;
    out.write_slice(bytes).map_err(|_| INVALID)
}
