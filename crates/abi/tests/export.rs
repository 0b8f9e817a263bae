//! Calls through the table that the export attribute fills.

use setebos_abi::{
    Ambient, BadAddress, Body, EXPORTS, Errno, Export, Frame, GuestAddr, KernelResult, Kind, Outcome, Ptr, VarArgs,
    export,
};

const LIBRARY: &str = "libTest";

struct Bias(i32);

impl Ambient for Bias {
    fn get() -> &'static Self {
        &Self(100)
    }
}

#[export(also = "pthread_halve", also = "halve")]
fn sceHalve(bias: &Bias, number: i32) -> KernelResult<i32> {
    if number % 2 == 0 { Ok(number / 2 + bias.0) } else { Err(Errno::EAGAIN) }
}

#[export(nid = "gQX+4GDQjpM", partial = "sums only three")]
fn sum(first: f32, mut rest: VarArgs) -> Result<f64, BadAddress> {
    Ok(f64::from(first) + f64::from(rest.arg::<i32>()?) + rest.arg::<f64>()?)
}

#[export]
fn load(pointer: Ptr<u32>) -> Result<u32, BadAddress> {
    pointer.read()
}

fn find(name: &str) -> &'static Export {
    EXPORTS.iter().find(|export| export.name == name).unwrap()
}

fn call(frame: &mut Frame, first: u64) -> Outcome {
    let Body::Function(function) = frame.export.body else { panic!("not a function") };
    frame.integers[0] = first;
    function(frame)
}

#[test]
fn each_name_fails_in_its_own_dialect() {
    let halve = |name, number| call(&mut Frame::new(find(name)), number);
    assert_eq!(halve("halve", 0xdead_0000_0008), Outcome::of(104));
    assert_eq!(halve("sceHalve", 1).value as u32, 0x8002_0023);
    assert_eq!((halve("pthread_halve", 1).value, halve("pthread_halve", 1).errno()), (35, None));
    assert_eq!((halve("halve", 1).value, halve("halve", 1).errno()), (u64::MAX, Some(Errno::EAGAIN)));
}

#[test]
fn floats_and_integers_are_counted_apart() {
    let mut frame = Frame::new(find("sum"));
    frame.floats[..2].copy_from_slice(&[0.5_f32.to_bits().into(), 0.25_f64.to_bits()]);
    call(&mut frame, 7);
    assert_eq!(f64::from_bits(frame.floats[0]), 7.75);
    assert!(find("sum").uses_floats() && !find("halve").uses_floats());
    assert_eq!(find("sum").nid().to_string(), "gQX+4GDQjpM");
    assert_eq!(find("sum").kind, Kind::Partial("sums only three"));
}

#[test]
fn a_pointer_to_host_memory_is_never_followed() {
    let local = 5_u32;
    for address in [0, &raw const local as u64, GuestAddr::LIMIT.0 - 2, u64::MAX] {
        let outcome = call(&mut Frame::new(find("load")), address);
        assert_eq!((outcome.value, outcome.flags & Outcome::FAULT), (address, Outcome::FAULT));
    }
}
