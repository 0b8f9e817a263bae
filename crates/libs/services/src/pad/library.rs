//! `libScePad`.

use parking_lot::Mutex;
use setebos_abi::{Ambient, GuestAddr, Ptr, SceError, SceResult, assert_size, export, word};
use setebos_kernel::Process;
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

use super::port::{HISTORY, Port, Sample};
use super::trigger::Command;
use super::{Feedback, Touch};
use crate::user_service::UserId;
use crate::{services, write};

const LIBRARY: &str = "libScePad";

const INVALID_ARG: SceError = SceError(0x8092_0001);
const INVALID_PORT: SceError = SceError(0x8092_0002);
const INVALID_HANDLE: SceError = SceError(0x8092_0003);
const ALREADY_OPENED: SceError = SceError(0x8092_0004);
const NO_HANDLE: SceError = SceError(0x8092_0008);

const STANDARD: i32 = 0;
/// Wheels, guitars and the like.
const SPECIAL: i32 = 2;
const REMOTE_CONTROL: i32 = 16;

const PLAYER_COLOURS: [[u8; 3]; 4] = [[0, 0, 64], [64, 0, 0], [0, 64, 0], [32, 0, 32]];

word! {
    /// One more than an index into `PORTS`.
    struct Handle(i32);
}

/// Each user and kind of port that has been asked for. A closed port keeps its handle and its pad's state.
static PORTS: Mutex<Vec<((UserId, i32), Port)>> = Mutex::new(Vec::new());

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Information {
    touch_dots_per_mm: f32,
    touch_resolution: [u16; 2],
    dead_zones: [u8; 2],
    connection_type: u8,
    connections: u8,
    connected: u32,
    device_class: i32,
    reserved: [u8; 8],
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct TriggerEffects {
    triggers: u8,
    padding: [u8; 7],
    commands: [Command; 2],
}

assert_size!(Information, 28);
assert_size!(TriggerEffects, 120);

impl Handle {
    fn with<T>(self, work: impl FnOnce(&mut Port) -> SceResult<T>) -> SceResult<T> {
        let mut ports = PORTS.lock();
        let port = ports.get_mut((self.0 as usize).wrapping_sub(1)).filter(|(_, port)| port.has_handle);
        work(&mut port.ok_or(INVALID_HANDLE)?.1)
    }

    fn set(self, change: impl FnOnce(&mut Port)) -> SceResult {
        self.with(|port| {
            change(port);
            Ok(())
        })
    }

    /// Works on the port once it has heard from its pad.
    fn poll<T>(self, work: impl FnOnce(&mut Port) -> SceResult<T>) -> SceResult<T> {
        self.with(|port| {
            let changes = port.player.map(|player| services().pads.changes(player)).unwrap_or_default();
            port.update(&changes, Process::get().clock().process_time().as_micros() as u64);
            work(port)
        })
    }

    fn send(self, feedback: impl FnOnce(usize) -> SceResult<Feedback>) -> SceResult {
        if let Some(player) = self.with(|port| Ok(port.player))? {
            services().pads.send(player, feedback(player)?);
        }
        Ok(())
    }
}

/// Makes a port usable.
fn find(user: UserId, kind: i32, index: i32) -> SceResult<Handle> {
    let player = match (kind, user.player()) {
        (STANDARD | SPECIAL | REMOTE_CONTROL, _) if index != 0 => return Err(INVALID_ARG),
        (STANDARD, Some(player)) => Some(player),
        (SPECIAL, Some(_)) => None,
        (REMOTE_CONTROL, _) if user == UserId::SYSTEM => None,
        (STANDARD | SPECIAL | REMOTE_CONTROL, _) => return Err(INVALID_ARG),
        _ => return Err(INVALID_PORT),
    };
    let mut ports = PORTS.lock();
    let place = ports.iter().position(|(key, _)| *key == (user, kind)).unwrap_or(ports.len());
    if place == ports.len() {
        ports.push(((user, kind), Port::new(player)));
    }
    ports[place].1.has_handle = true;
    Ok(Handle(place as i32 + 1))
}

/// The pads are ready before the title starts.
#[export]
fn scePadInit() {}

#[export(also = "scePadOpenExt")]
fn scePadOpen(user: UserId, kind: i32, index: i32, _options: GuestAddr) -> SceResult<Handle> {
    let handle = find(user, kind, index)?;
    handle.with(|port| if std::mem::replace(&mut port.is_open, true) { Err(ALREADY_OPENED) } else { Ok(handle) })
}

/// PS5PCEM reports titles that read through this handle and never open the port, so it works before `scePadOpen`.
#[export]
fn scePadGetHandle(user: UserId, kind: i32, index: i32) -> SceResult<Handle> {
    find(user, kind, index).map_err(|_| NO_HANDLE)
}

#[export]
fn scePadClose(handle: Handle) -> SceResult {
    handle.send(|_| Ok(Feedback::Rumble([0; 2])))?;
    handle.set(|port| (port.is_open, port.has_handle) = (false, false))
}

#[export]
fn scePadReadState(handle: Handle, out: Ptr<Sample>) -> SceResult {
    handle.poll(|port| write(out, port.sample(), INVALID_ARG))
}

/// Returns how many samples it wrote, oldest first.
#[export]
fn scePadRead(handle: Handle, out: Ptr<Sample>, room: u32) -> SceResult<usize> {
    handle.poll(|port| {
        if !(1..=HISTORY).contains(&(room as usize)) || out.is_null() {
            return Err(INVALID_ARG);
        }
        let samples = port.take(room as usize);
        out.write_slice(&samples).map(|()| samples.len()).map_err(|_| INVALID_ARG)
    })
}

#[export]
fn scePadGetControllerInformation(handle: Handle, out: Ptr<Information>) -> SceResult {
    handle.poll(|port| {
        let information = Information {
            touch_dots_per_mm: 44.86,
            touch_resolution: Touch::RESOLUTION,
            dead_zones: [13; 2],
            connections: port.connections,
            connected: port.state.connected.into(),
            ..Information::new_zeroed()
        };
        write(out, information, INVALID_ARG)
    })
}

#[export(partial = "the fields after those of scePadGetControllerInformation are unknown, and are not written")]
fn scePadGetExtControllerInformation(handle: Handle, out: Ptr<Information>) -> SceResult {
    scePadGetControllerInformation(handle, out)
}

/// The class, 0 for a standard pad, and its details, of which that has none.
#[export]
fn scePadDeviceClassGetExtendedInformation(handle: Handle, out: Ptr<[u32; 5]>) -> SceResult {
    handle.with(|_| write(out, [0; 5], INVALID_ARG))
}

/// The class, whether the data is valid, and the data.
#[export]
fn scePadDeviceClassParseData(handle: Handle, sample: Ptr<Sample>, out: Ptr<[u32; 6]>) -> SceResult {
    handle.with(|_| write(out, [0, sample.read().map_err(|_| INVALID_ARG)?.connected & 1, 0, 0, 0, 0], INVALID_ARG))
}

#[export]
fn scePadSetMotionSensorState(handle: Handle, on: bool) -> SceResult {
    handle.set(|port| port.senses_motion = on)
}

#[export]
fn scePadSetTiltCorrectionState(handle: Handle, on: bool) -> SceResult {
    handle.set(|port| port.corrects_tilt = on)
}

#[export]
fn scePadSetAngularVelocityDeadbandState(handle: Handle, on: bool) -> SceResult {
    handle.set(|port| port.has_deadband = on)
}

#[export]
fn scePadResetOrientation(handle: Handle) -> SceResult {
    handle.set(Port::reset_orientation)
}

#[export]
fn scePadSetVibration(handle: Handle, motors: Ptr<[u8; 2]>) -> SceResult {
    handle.send(|_| motors.read().map(Feedback::Rumble).map_err(|_| INVALID_ARG))
}

/// Chooses between haptics from an audio port (1) and the older pads' motors (2). A DualSense follows whichever
/// the title drives.
#[export]
fn scePadSetVibrationMode(handle: Handle, mode: i32) -> SceResult {
    handle.with(|_| if matches!(mode, 1 | 2) { Ok(()) } else { Err(INVALID_ARG) })
}

/// The pad's microphone is never in use.
#[export]
fn scePadSetVibrationTriggerEffectWeakWhileEmbeddedMicInUse(_on: bool) {}

#[export]
fn scePadSetLightBar(handle: Handle, colour: Ptr<[u8; 3]>) -> SceResult {
    handle.send(|_| colour.read().map(Feedback::LightBar).map_err(|_| INVALID_ARG))
}

#[export]
fn scePadResetLightBar(handle: Handle) -> SceResult {
    handle.send(|player| Ok(Feedback::LightBar(PLAYER_COLOURS[player])))
}

#[export]
fn scePadSetTriggerEffect(handle: Handle, effects: Ptr<TriggerEffects>) -> SceResult {
    let given = handle.with(|_| effects.read().map_err(|_| INVALID_ARG))?;
    let chosen = (0..2).filter(|side| given.triggers >> side & 1 != 0);
    let effects: Option<Vec<_>> = chosen.map(|side| Some((side, given.commands[side].effect()?))).collect();
    for (side, effect) in effects.ok_or(INVALID_ARG)? {
        handle.set(|port| port.effects[side] = effect)?;
        handle.send(|_| Ok([Feedback::LeftTrigger, Feedback::RightTrigger][side](effect)))?;
    }
    Ok(())
}

/// The state comes from how far each trigger is pulled, so it works on any pad.
#[export]
fn scePadGetTriggerEffectState(handle: Handle, out: Ptr<[i32; 2]>) -> SceResult {
    handle.poll(|port| write(out, [0, 1].map(|side| port.effects[side].state(port.state.triggers[side])), INVALID_ARG))
}
