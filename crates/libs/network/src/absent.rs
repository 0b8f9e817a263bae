//! Streaming, sharing, voice chat and updates. Setting one up succeeds, since that promises nothing; it then stays idle.

use setebos_abi::{Errno, GuestAddr, Ptr, SceError, SceResult, export};

use crate::http::{accept, delete, library, start};
use crate::ids::{Id, Ids};

macro_rules! idle {
    ($($library:literal: $($name:ident)+;)*) => {$($(
        #[export(library = $library, offline)]
        fn $name() {}
    )+)*};
}

idle! {
    "libSceContentDelete": sceContentDeleteInitialize;
    "libSceContentExport": sceContentExportInit2;
    "libSceContentSearch": sceContentSearchInit;
    "libSceCoredump": sceCoredumpRegisterCoredumpHandler sceCoredumpUnregisterCoredumpHandler;
    "libSceGameLiveStreaming": sceGameLiveStreamingInitialize sceGameLiveStreamingTerminate;
    "libSceGameUpdate": sceGameUpdateInitialize sceGameUpdateTerminate;
    "libSceNpGameIntent": sceNpGameIntentInitialize sceNpGameIntentTerminate;
    "libSceNpSessionSignaling": sceNpSessionSignalingInitialize sceNpSessionSignalingTerminate;
    "libSceRazorCpu": sceRazorCpuPushMarker sceRazorCpuPushMarkerStatic sceRazorCpuPopMarker;
    "libSceRemoteplay": sceRemoteplayInitialize sceRemoteplayTerminate;
    "libSceShare": sceShareInitialize sceShareTerminate sceShareSetContentParam sceShareFeaturePermit
        sceShareFeatureProhibit sceShareRegisterContentEventCallback sceShareUnregisterContentEventCallback
        sceShareSetContentParamForApplicationTitle sceShareSetScreenshotOverlayImage;
    "libSceSharePlay": sceSharePlayInitialize sceSharePlayTerminate;
    "libSceVoice": sceVoiceInit sceVoiceSetThreadsParams;
    "libSceVoiceQoS": sceVoiceQoSInit sceVoiceQoSEnd;
}

macro_rules! unreachable_services {
    ($($library:literal: $($name:ident)+;)*) => {$($(
        #[export(library = $library, offline)]
        fn $name() -> SceResult {
            Err(Errno::ENETDOWN.into())
        }
    )+)*};
}

unreachable_services! {
    "libSceGameLiveStreaming": sceGameLiveStreamingGetCurrentStatus2 sceGameLiveStreamingGetProgramInfo;
    "libSceNpEntitlementAccess": sceNpEntitlementAccessRequestUnifiedEntitlementInfoList
        sceNpEntitlementAccessRequestServiceEntitlementInfoList;
    "libSceNpSessionSignaling": sceNpSessionSignalingCreateContext2;
    "libScePlayerInvitationDialog": scePlayerInvitationDialogInitialize scePlayerInvitationDialogOpen;
    "libSceVoiceQoS": sceVoiceQoSCreateLocalEndpoint sceVoiceQoSCreateRemoteEndpoint;
}

/// Nobody is connected.
#[export(library = "libSceRemoteplay", offline)]
fn sceRemoteplayGetConnectionStatus(_user: i32, out: Ptr<i32>) -> SceResult {
    out.write(0).map_err(|_| Errno::EINVAL.into())
}

static UPDATE_CHECKS: Ids = Ids::new(SceError(0x8041_2805));

library! { "libSceGameUpdate", UPDATE_CHECKS;
    start => sceGameUpdateCreateRequest;
    accept => sceGameUpdateAbortRequest;
    delete => sceGameUpdateDeleteRequest;
}

/// No update is known. The result follows its own size.
#[export(library = "libSceGameUpdate", offline)]
fn sceGameUpdateCheck(request: Id, _options: GuestAddr, out: Ptr<u64>) -> SceResult {
    UPDATE_CHECKS.check(request)?;
    out.at(1).write_slice(&[0; 2]).map_err(|_| SceError(0x8041_2803))
}

/// No update of an add-on is known either.
#[export(library = "libSceGameUpdate", offline)]
fn sceGameUpdateGetAddcontLatestVersion(_service: u32, _add_on: GuestAddr, out: Ptr<u64>) -> SceResult {
    out.at(1).cast().write([0_u32; 9]).map_err(|_| SceError(0x8041_2803))
}

/// The title was started plainly, and not by an activity's card.
#[export(library = "libSceNpGameIntent", offline)]
fn sceNpGameIntentGetPropertyValueString(_intent: GuestAddr, _key: GuestAddr, out: Ptr<u8>, room: u64) -> SceResult {
    out.write_text(b"", room).map_err(|_| SceError(0x8055_3804)).and(Err(SceError(0x8055_3807)))
}
