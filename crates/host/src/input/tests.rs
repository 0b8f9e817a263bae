//! SDL's virtual DualSense, through the same events as a real one.

use std::ffi::{c_int, c_void};

use parking_lot::Mutex;
use sdl3::sys::joystick::*;
use setebos_libs_services::pad::TriggerEffect;
use setebos_overlay::{Answer, Prompt};

use super::*;

static RECEIVED: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());

extern "C" fn rumble(_: *mut c_void, large: u16, small: u16) -> bool {
    RECEIVED.lock().push(vec![large as u8, small as u8]);
    true
}

extern "C" fn light(_: *mut c_void, red: u8, green: u8, blue: u8) -> bool {
    RECEIVED.lock().push(vec![red, green, blue]);
    true
}

unsafe extern "C" fn effect(_: *mut c_void, data: *const c_void, size: c_int) -> bool {
    // SAFETY: SDL passes on the slice that we gave it.
    RECEIVED.lock().push(unsafe { std::slice::from_raw_parts(data.cast(), size as usize) }.to_vec());
    true
}

#[test]
fn a_virtual_pad_is_heard_and_answers() {
    sdl3::hint::set("SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS", "1");
    // Only the virtual pad, whatever is plugged in.
    sdl3::hint::set("SDL_GAMECONTROLLER_IGNORE_DEVICES_EXCEPT", "0x054c/0x0ce6");
    let sdl = sdl3::init().unwrap();
    let desk = Arc::new(Desk::attended());
    let (mut input, mut events) = (Input::new(&sdl, desk.clone(), Profile::default()), sdl.event_pump().unwrap());
    let pads = input.pads();
    let mut settle = |input: &mut Input| {
        for _ in 0..3 {
            events.poll_iter().for_each(|event| input.handle(&event));
        }
        pads.changes(0).pop()
    };
    let mut description = SDL_VirtualJoystickDesc::new();
    description.r#type = SDL_JoystickType::GAMEPAD.0 as u16;
    (description.vendor_id, description.product_id, description.naxes, description.nbuttons) = (0x054c, 0x0ce6, 6, 15);
    description.Rumble = Some(rumble);
    description.SetLED = Some(light);
    description.SendEffect = Some(effect);

    // SAFETY: SDL is initialised, and copies the description.
    let id = unsafe { SDL_AttachVirtualJoystick(&description) };
    settle(&mut input);
    // SAFETY: `input` has opened the joystick, and keeps it open.
    unsafe {
        let joystick = SDL_GetJoystickFromID(id);
        assert!(SDL_SetJoystickVirtualButton(joystick, 0, true));
        assert!(SDL_SetJoystickVirtualAxis(joystick, 0, i16::MIN) && SDL_SetJoystickVirtualAxis(joystick, 5, i16::MAX));
    }
    let state = settle(&mut input).unwrap();
    assert_eq!((state.buttons, state.left_stick, state.triggers), (Buttons::CROSS | Buttons::R2, [0, 128], [0, 255]));

    RECEIVED.lock().clear();
    pads.send(0, Feedback::Rumble([9, 9]));
    pads.send(0, Feedback::Rumble([200, 7]));
    pads.send(0, Feedback::LightBar([1, 2, 3]));
    pads.send(0, Feedback::RightTrigger(TriggerEffect::Weapon { start: 2, end: 8, strength: 5 }));
    input.deliver_feedback();
    let received = RECEIVED.lock().clone();
    assert_eq!(received[..2], [vec![200, 7], vec![1, 2, 3]]);
    assert_eq!((received[2][0], &received[2][10..14]), (0x04, &[0x25, 0x04, 0x01, 4][..]));

    // Circle backs out of a dialog. The title sees neither it nor what was held before.
    let question = desk.open(Prompt::new("?", &["OK"]));
    // SAFETY: as above.
    assert!(unsafe { SDL_SetJoystickVirtualButton(SDL_GetJoystickFromID(id), 1, true) });
    assert_eq!(settle(&mut input).map(|state| state.buttons - Buttons::INTERCEPTED), Some(Buttons::empty()));
    assert_eq!(question.answer(), Some(Answer::Cancelled));

    // SAFETY: the id is that of the joystick attached above.
    assert!(unsafe { SDL_DetachVirtualJoystick(id) });
    assert_eq!(settle(&mut input), Some(PadState::default()));
}
