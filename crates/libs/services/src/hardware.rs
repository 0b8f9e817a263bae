//! Hardware that this console lacks. Each library says so, and the title takes its other path.

use setebos_abi::{Errno, Ptr, SceError, SceResult, export};

macro_rules! absent {
    ($($library:literal $error:expr => $($name:ident)+;)*) => {$($(
        #[export(library = $library, offline)]
        fn $name() -> SceResult {
            Err($error.into())
        }
    )+)*};
}

absent! {
    // The PlayStation 5 Pro's upscaler, which cannot be initialised.
    "libScePsml" SceError(0x8a81_0001) => scePsmlMfsrInit scePsmlMfsrGetSharedResourcesInitRequirement
        scePsmlMfsrCreateSharedResources scePsmlMfsrGetContextBufferRequirement800M3_2 scePsmlMfsrCreateContext800M3_2
        scePsmlMfsrGetDispatchMfsrPacketSizeInDwords scePsmlMfsrGetDispatchMfsrPacket900
        scePsmlMfsrGetDispatchMfsrPacket1000 scePsmlMfsrGetDispatchMfsrPacket1100;
    // The sound coprocessor's convolutions and transforms.
    "libSceAcm" Errno::ENODEV => sceAcmContextCreate sceAcmContextDestroy sceAcmBatchStartBuffer sceAcmBatchStartBuffers
        sceAcmBatchWait sceAcmBatchJobNotification sceAcm_ConvReverb_SharedInput sceAcm_FFT sceAcmBatchStart
        sceAcmBatchStartMultiple sceAcmBatchProcess;
    // Ray-traced sound, which runs on that coprocessor.
    "libSceAudioPropagation" Errno::ENODEV => sceAudioPropagationSystemQueryMemory sceAudioPropagationSystemCreate
        sceAudioPropagationRoomCreate sceAudioPropagationSystemRegisterMaterial sceAudioPropagationSystemSetAttributes
        sceAudioPropagationSystemGetRays;
    // The camera, the headset and its controllers.
    "libSceCamera2" Errno::ENODEV => sceCamera2Open sceCamera2Close sceCamera2Start sceCamera2Stop sceCamera2SetConfig;
    "libSceHmd2" Errno::ENODEV => sceHmd2Initialize sceHmd2Terminate sceHmd2Open sceHmd2Close sceHmd2GetDeviceInformation
        sceHmd2GetFieldOfViewWithoutHandle sceHmd2ReprojectionInitialize sceHmd2ReprojectionTerminate;
    "libSceVrTracker2" Errno::ENODEV => sceVrTracker2QueryMemory sceVrTracker2Initialize sceVrTracker2Finalize
        sceVrTracker2RegisterDevice sceVrTracker2UnregisterDevice sceVrTracker2GetResult;
    "libScePad" Errno::ENODEV => scePadVrControllerReadState scePadVrControllerGetDeviceInformation;
    // A disc: there is no map of one.
    "libSceDiscMap" SceError(0x8110_0004) => sceDiscMapGetPackageSize sceDiscMapIsRequestOnHDD;
}

#[export(library = "libSceCamera2", offline)]
fn sceCamera2IsAttached() -> bool {
    false
}

/// Asks what part of a read is still on the disc. None is.
#[export(library = "libSceDiscMap", nid = "fJgP+wqifno", offline)]
fn sceDiscMapLocate(
    _path: u64,
    _offset: u64,
    _size: u64,
    flags: Ptr<u32>,
    first: Ptr<u32>,
    second: Ptr<u32>,
) -> SceResult {
    [flags, first, second].into_iter().try_for_each(|out| crate::write(out, 0, SceError(0x8110_0001)))
}
