//! `libSceSystemService`: the console's settings, and its shell, which here never suspends a title.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use setebos_abi::{GuestAddr, Ptr, SceError, SceResult, Str, export};
use setebos_kernel::Process;

use crate::{services, write};

const LIBRARY: &str = "libSceSystemService";

const UNAVAILABLE: SceError = SceError(0x80a1_0002);
const PARAMETER: SceError = SceError(0x80a1_0003);
const NO_EVENT: SceError = SceError(0x80a1_0004);

const LANGUAGE: i32 = 1;
const DATE_FORMAT: i32 = 2;
const TIME_FORMAT: i32 = 3;
const TIME_ZONE: i32 = 4;
const SUMMER_TIME: i32 = 5;
const SYSTEM_NAME: i32 = 6;
const PARENTAL_LEVEL: i32 = 7;
const ENTER_BUTTON: i32 = 1000;

const MAX_NAME_LENGTH: usize = 64;

static SKIP_NOTICE_SCREEN: AtomicBool = AtomicBool::new(false);

#[export]
fn sceSystemServiceParamGetInt(process: &Process, parameter: i32, out: Ptr<i32>) -> SceResult {
    let settings = &services().settings;
    let value = match parameter {
        LANGUAGE => settings.language.number(),
        // Year first, month first or day first.
        DATE_FORMAT => match settings.language.tag() {
            "ja-JP" | "ko-KR" | "zh-Hant" | "zh-Hans" | "hu-HU" | "sv-SE" => 0,
            "en-US" => 2,
            _ => 1,
        },
        // Whether the clock has 24 hours.
        TIME_FORMAT => i32::from(settings.language.tag() != "en-US"),
        TIME_ZONE => process.clock().utc_offset_minutes(),
        // The zone includes summer time, and the rest are off: captions from 100, and aids to access from 200.
        SUMMER_TIME | PARENTAL_LEVEL | 100..300 => 0,
        // Cross.
        ENTER_BUTTON => 1,
        _ => return Err(PARAMETER),
    };
    write(out, value, PARAMETER)
}

#[export]
fn sceSystemServiceParamGetString(parameter: i32, out: Ptr<u8>, size: u64) -> SceResult {
    let name = &services().settings.system_name;
    let name = &name[..name.floor_char_boundary(MAX_NAME_LENGTH)];
    if parameter != SYSTEM_NAME || size <= name.len() as u64 {
        return Err(PARAMETER);
    }
    out.write_text(name.as_bytes(), size).map_err(|_| PARAMETER)
}

/// No events, whether a dialog is showing, and not in the background. Sources disagree on the reserved bytes, so those are left alone.
#[export]
fn sceSystemServiceGetStatus(out: Ptr<[u32; 3]>) -> SceResult {
    write(out, [0, services().dialogs.is_busy().into(), 0], PARAMETER)
}

#[export]
fn sceSystemServiceReceiveEvent(out: Ptr<u8>) -> SceResult {
    Err(if out.is_null() { PARAMETER } else { NO_EVENT })
}

/// A window shows the whole picture. The ratio is followed by 128 reserved bytes.
#[export]
fn sceSystemServiceGetDisplaySafeAreaInfo(out: Ptr<f32>) -> SceResult {
    write(out, 1.0, PARAMETER)
}

/// In nits: the brightest full frame, the brightest highlight and the darkest shadow.
#[export]
fn sceSystemServiceGetHdrToneMapLuminance(out: Ptr<[f32; 3]>) -> SceResult {
    write(out, [80.0, 1000.0, 0.0], PARAMETER)
}

#[export]
fn sceSystemServiceGetNoticeScreenSkipFlag(out: Ptr<u8>) -> SceResult {
    write(out, SKIP_NOTICE_SCREEN.load(Relaxed).into(), PARAMETER)
}

#[export(partial = "the flag is forgotten when the title exits")]
fn sceSystemServiceSetNoticeScreenSkipFlag() {
    SKIP_NOTICE_SCREEN.store(true, Relaxed);
}

/// We never set the flag ourselves.
#[export]
fn sceSystemServiceDisableNoticeScreenSkipFlagAutoSet() {}

/// We show no splash screen: a title's frames are visible from the first.
#[export]
fn sceSystemServiceHideSplashScreen() {}

/// The window already keeps the host's screen saver off.
#[export]
fn sceSystemServicePowerTick() {}

/// There is no music player to hold back.
#[export(also = "sceSystemServiceReenableMusicPlayer")]
fn sceSystemServiceDisableMusicPlayer() {}

#[export]
fn sceSystemServiceReportAbnormalTermination(_details: GuestAddr) {
    tracing::error!("the title reports that it is ending abnormally");
}

#[export(offline)]
fn sceSystemServiceLaunchWebBrowser(_address: Str, _options: GuestAddr) -> SceResult {
    Err(UNAVAILABLE)
}

#[export(also = "sceSystemServiceShowControllerSettings", partial = "there is no settings screen to show")]
fn sceSystemServiceShowDisplaySafeAreaSettings() -> SceResult {
    Err(UNAVAILABLE)
}
