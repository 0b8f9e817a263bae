//! SDL's virtual pads, worked by another program. They take the same path as real ones from SDL onwards.
//!
//! With `SETEBOS_VIRTUAL_PADS=PORT`, the process connects to that port of the loopback address and obeys its lines,
//! which `docs/devices.md` lists.

use std::collections::hash_map::{Entry, HashMap};
use std::error::Error;
use std::ffi::{CStr, c_int, c_void};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use sdl3::sys::joystick::*;
use sdl3::sys::sensor::SDL_SensorType;

use crate::controls::Control;
use crate::gamepad::BUTTONS;

const MAX_LINE: u64 = 256;
/// How long a change waits to be noticed, before the next is taken.
const PATIENCE: Duration = Duration::from_secs(10);
/// A name in a command, the name that SDL reports, the vendor and the product.
const MODELS: [(&str, &CStr, u16, u16); 4] = [
    ("dualsense", c"Virtual DualSense", 0x054c, 0x0ce6),
    ("edge", c"Virtual DualSense Edge", 0x054c, 0x0df2),
    ("dualshock4", c"Virtual DualShock 4", 0x054c, 0x09cc),
    ("xbox", c"Virtual Xbox pad", 0x045e, 0x02ea),
];

static PEER: Mutex<Option<TcpStream>> = Mutex::new(None);
/// How often SDL has read a virtual pad.
static UPDATES: Mutex<usize> = Mutex::new(0);
static UPDATED: Condvar = Condvar::new();

type Fallible<T = ()> = Result<T, Box<dyn Error>>;

/// Starts to obey, if the variable is set. The subsystem is then kept for the rest of the process.
pub fn connect(subsystem: &sdl3::GamepadSubsystem) {
    let Ok(port) = std::env::var("SETEBOS_VIRTUAL_PADS") else { return };
    let start = || -> Fallible {
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port.parse()?))?;
        stream.set_nodelay(true)?;
        *PEER.lock() = Some(stream.try_clone()?);
        std::mem::forget(subsystem.clone());
        Ok(std::thread::Builder::new().name("virtual pads".into()).spawn(|| serve(stream)).map(drop)?)
    };
    if let Err(error) = start() {
        tracing::warn!("there are no virtual pads at port {port:?}: {error}");
    }
}

fn serve(stream: TcpStream) {
    let (mut lines, mut pads) = (BufReader::new(stream), HashMap::new());
    while let Some(line) = next_line(&mut lines) {
        let outcome = line.and_then(|line| obey(&mut pads, &Vec::from_iter(line.split_whitespace())));
        say(&outcome.map_or_else(|error| format!("error {error}"), |()| "ok".into()));
    }
}

/// `None` once the connection has ended. A line that is too long is refused whole, so that its rest is not obeyed.
fn next_line(lines: &mut impl BufRead) -> Option<Fallible<String>> {
    let mut line = Vec::new();
    let length = lines.by_ref().take(MAX_LINE + 1).read_until(b'\n', &mut line).ok().filter(|&length| length > 0)?;
    if length as u64 > MAX_LINE && !line.ends_with(b"\n") {
        lines.skip_until(b'\n').ok()?;
        return Some(Err(format!("the line has more than {MAX_LINE} bytes").into()));
    }
    Some(String::from_utf8(line).map_err(Into::into))
}

fn say(line: &str) -> bool {
    PEER.lock().as_mut().is_some_and(|peer| peer.write_all(format!("{line}\n").as_bytes()).is_ok())
}

fn obey(pads: &mut HashMap<usize, *mut SDL_Joystick>, words: &[&str]) -> Fallible {
    let [number, command @ ..] = words else { return Err("the line is empty".into()) };
    let number = number.parse()?;
    if let ["plug", model] = command {
        let Entry::Vacant(place) = pads.entry(number) else { return Err("that pad is plugged in already".into()) };
        place.insert(plug(number, model)?);
        return Ok(());
    }
    let pad = *pads.get(&number).ok_or("that pad is not plugged in")?;
    // SAFETY: SDL's joystick functions may be called on any thread. `pad` stays open for as long as it is in `pads`.
    let done = unsafe {
        match *command {
            ["unplug"] => {
                let id = SDL_GetJoystickID(pad);
                pads.remove(&number);
                SDL_CloseJoystick(pad);
                return if SDL_DetachVirtualJoystick(id) { Ok(()) } else { Err(sdl3::get_error().into()) };
            }
            ["touch", finger, x, y] => {
                SDL_SetJoystickVirtualTouchpad(pad, 0, finger.parse()?, true, x.parse()?, y.parse()?, 1.0)
            }
            ["lift", finger] => SDL_SetJoystickVirtualTouchpad(pad, 0, finger.parse()?, false, 0.0, 0.0, 0.0),
            ["gyro", x, y, z] => {
                let rates: [f32; 3] = [x.parse()?, y.parse()?, z.parse()?];
                SDL_SendJoystickVirtualSensorData(pad, SDL_SensorType::GYRO, 0, rates.as_ptr(), 3)
            }
            [part, pressure] => match (place(part).ok_or("a pad has no such part")?, pressure.parse::<f32>()?) {
                (Place::Button(index), pressure) => SDL_SetJoystickVirtualButton(pad, index as c_int, pressure > 0.5),
                (Place::Axis(index, [rest, end]), pressure) => {
                    SDL_SetJoystickVirtualAxis(pad, index as c_int, ((rest + (end - rest) * pressure) * 32768.0) as i16)
                }
            },
            _ => return Err("there is no such command".into()),
        }
    };
    // A press that is undone before SDL has read it would be lost.
    let mut updates = UPDATES.lock();
    let later = *updates + pads.len();
    UPDATED.wait_while_for(&mut updates, |updates| *updates < later, PATIENCE);
    if done { Ok(()) } else { Err(sdl3::get_error().into()) }
}

enum Place {
    Button(usize),
    /// With where it rests and where it ends.
    Axis(usize, [f32; 2]),
}

fn place(name: &str) -> Option<Place> {
    let part = Control::from_name(name)?;
    let stick = Control::STICKS.as_flattened().as_flattened().iter().position(|&it| it == part);
    let trigger = [Control::L2, Control::R2].iter().position(|&it| it == part);
    stick
        .map(|index| Place::Axis(index / 2, [0.0, [-1.0, 1.0][index % 2]]))
        .or(trigger.map(|side| Place::Axis(4 + side, [-1.0, 1.0])))
        .or(BUTTONS.iter().position(|row| row.1 == part).map(Place::Button))
}

fn plug(number: usize, model: &str) -> Fallible<*mut SDL_Joystick> {
    let &(_, name, vendor, product) = MODELS.iter().find(|row| row.0 == model).ok_or("there is no such model")?;
    let touch_pad = SDL_VirtualJoystickTouchpadDesc { nfingers: 2, ..Default::default() };
    let sensors = [SDL_SensorType::ACCEL, SDL_SensorType::GYRO]
        .map(|r#type| SDL_VirtualJoystickSensorDesc { r#type, rate: 250.0 });
    let mut pad = SDL_VirtualJoystickDesc::new();
    (pad.r#type, pad.name, pad.vendor_id, pad.product_id) =
        (SDL_JoystickType::GAMEPAD.0 as u16, name.as_ptr(), vendor, product);
    (pad.naxes, pad.nbuttons, pad.userdata) = (6, BUTTONS.len() as u16, std::ptr::without_provenance_mut(number));
    (pad.ntouchpads, pad.touchpads, pad.nsensors, pad.sensors) = (1, &touch_pad, 2, sensors.as_ptr());
    pad.Update = Some(update);
    pad.Rumble = Some(rumble);
    pad.SetLED = Some(light);
    pad.SendEffect = Some(effect);
    // SAFETY: SDL is initialised, and copies the description with all that it points to.
    let joystick = unsafe { SDL_OpenJoystick(SDL_AttachVirtualJoystick(&pad)) };
    if joystick.is_null() { Err(sdl3::get_error().into()) } else { Ok(joystick) }
}

extern "C" fn update(_: *mut c_void) {
    *UPDATES.lock() += 1;
    UPDATED.notify_all();
}

extern "C" fn rumble(number: *mut c_void, large: u16, small: u16) -> bool {
    say(&format!("{} rumble {} {}", number.addr(), large >> 8, small >> 8))
}

extern "C" fn light(number: *mut c_void, red: u8, green: u8, blue: u8) -> bool {
    say(&format!("{} light {red} {green} {blue}", number.addr()))
}

unsafe extern "C" fn effect(number: *mut c_void, data: *const c_void, size: c_int) -> bool {
    // SAFETY: SDL passes on the slice that `Gamepad` gave it.
    let report = unsafe { std::slice::from_raw_parts(data.cast::<u8>(), size as usize) };
    say(&format!("{} effect {}", number.addr(), String::from_iter(report.iter().map(|byte| format!("{byte:02x}")))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_line_is_refused_whole_and_the_next_is_read() {
        let text = [&[b' '; 300][..], b"0 unplug\n\xff\n0 cross 1\n"].concat();
        let mut rest = &text[..];
        let lines = Vec::from_iter(std::iter::from_fn(|| next_line(&mut rest)).map(Result::ok));
        assert_eq!(lines, [None, None, Some("0 cross 1\n".to_owned())]);
    }
}
