//! Functions that titles import, and whose work no source describes. Most are known only by their NIDs.
//!
//! Each returns zero, which is success or else a null packet, and leaves a warning with its arguments. PS5PCEM reports
//! that titles go on when the nameless ones succeed.

use setebos_abi::export;
use setebos_kernel::Process;

macro_rules! undescribed {
    ($library:literal: $($name:ident $($nid:literal)?,)*) => {$(
        #[export(library = $library, $(nid = $nid,)? partial = "no source says what it does, so it does nothing")]
        fn $name(process: &Process, first: u64, second: u64, third: u64, fourth: u64) -> u64 {
            process.warn(stringify!($name), format_args!("it did nothing with {:x?}", [first, second, third, fourth]));
            0
        }
    )*};
}

undescribed! {
    "libSceAgc":
    sceAgcGetDefaultCxStateFlat,
    sceAgcGetSemaphoreLabel,
    sceAgcSetAmmSemaphoreMemory,
    sceAgcDcbSetIndexIndirectArgs,
    sceAgcUnknown7Wa3aeJgeVU "7Wa3aeJgeVU",
    sceAgcUnknowngQkqkLttcpw "gQkqkLttcpw",
    sceAgcUnknownk0E7vkgqAuE "k0E7vkgqAuE",
    sceAgcUnknownrP5xLdOf26k "rP5xLdOf26k",
    sceAgcUnknownzARR5aCmkoY "zARR5aCmkoY",
    sceAgcUnknown6nths4DHNrs "6nths4DHNrs",
    sceAgcUnknownd4NZIlguzv0 "d4NZIlguzv0",
    sceAgcUnknownEJBA4dbmvfg "EJBA4dbmvfg",
    sceAgcUnknownICkECTBxrMw "ICkECTBxrMw",
    sceAgcUnknownRTpjtIlvZc "RTpj-tIlvZc",
    sceAgcUnknownSwI6QxqwAC0 "SwI6QxqwAC0",
    sceAgcUnknowny5K5tPktiL8 "y5K5tPktiL8",
}

undescribed! {
    "libSceAgcDriver":
    sceAgcDriverUnknownchJWZcNSzjk "chJWZcNSzjk",
    sceAgcDriverUnknowniAOE3jCnkk "+iAOE3jCnkk",
    sceAgcDriverUnknownICaGtkEIXTk "ICaGtkEIXTk",
    sceAgcDriverUnknownWHIOMbbiIU "WHIOMbb+iIU",
}
