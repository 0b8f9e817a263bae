//! Clocks and dates.

mod calendar;
mod strftime;

use setebos_abi::{Errno, Ptr, Str, assert_size, export};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use self::calendar::Tm;
use crate::error::{CResult, Checked};
use crate::statics::{Scratch, Static, literal};
use crate::{LIBRARY, system};

const TIME_UTC: i32 = 1;
/// The size of `asctime`'s text, with its terminator.
const DATE_SIZE: u64 = 26;

/// FreeBSD's `struct tm`. We write the extra fields only through functions that the console's headers lack, and to
/// our own buffer.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct ZonedTm {
    tm: Tm,
    padding: u32,
    seconds_east: i64,
    zone: Str,
}

assert_size!(ZonedTm, 56);

/// A console knows its zone only as an offset.
#[derive(Clone, Copy)]
struct Zone {
    seconds_east: i64,
}

impl Zone {
    const UTC: Self = Self { seconds_east: 0 };

    fn local() -> Self {
        Self { seconds_east: system::seconds_east() }
    }

    fn digits(self) -> String {
        let minutes = self.seconds_east.abs() / 60;
        format!("{}{:02}{:02}", if self.seconds_east < 0 { '-' } else { '+' }, minutes / 60, minutes % 60)
    }

    fn name(self) -> String {
        if self.seconds_east == 0 { "UTC".into() } else { self.digits() }
    }

    fn guest_name(self) -> CResult<Str> {
        static LOCAL: Static<[u8; 8]> = Static::new();
        if self.seconds_east == 0 {
            return literal("UTC");
        }
        let buffer = LOCAL.get(|| Ok([0; 8]))?.cast();
        buffer.write_text(self.name().as_bytes(), 8)?;
        Ok(Str(buffer))
    }

    fn date(self, time: Ptr<i64>) -> CResult<Tm> {
        Ok(Tm::at(time.read()?.saturating_add(self.seconds_east)).ok_or(Errno::EOVERFLOW)?)
    }

    fn write_date(self, time: Ptr<i64>, out: Ptr<ZonedTm>) -> CResult<Ptr<ZonedTm>> {
        out.write(ZonedTm {
            tm: self.date(time)?,
            padding: 0,
            seconds_east: self.seconds_east,
            zone: self.guest_name()?,
        })?;
        Ok(out)
    }

    fn normalise(self, tm: Ptr<Tm>) -> CResult<i64> {
        let seconds = tm.read()?.seconds();
        tm.write(Tm::at(seconds).ok_or(Errno::EOVERFLOW)?)?;
        Ok(seconds - self.seconds_east)
    }
}

thread_local! {
    static DATE: Scratch<ZonedTm> = const { Scratch::new() };
    static DATE_TEXT: Scratch<[u8; DATE_SIZE as usize]> = const { Scratch::new() };
}

/// Microseconds since the process started.
#[export]
fn clock() -> u64 {
    system::process_time().as_micros() as u64
}

#[export]
fn time(out: Ptr<u64>) -> Checked<u64> {
    let now = system::wall_time().as_secs();
    if out.is_null() { Ok(now) } else { out.write(now).map(|()| now) }
}

#[export]
fn timespec_get(out: Ptr<[u64; 2]>, base: i32) -> Checked<i32> {
    let now = system::wall_time();
    if base == TIME_UTC { out.write([now.as_secs(), now.subsec_nanos().into()]).map(|()| base) } else { Ok(0) }
}

#[export]
fn difftime(later: i64, earlier: i64) -> f64 {
    (i128::from(later) - i128::from(earlier)) as f64
}

#[export]
fn gmtime(time: Ptr<i64>) -> CResult<Ptr<ZonedTm>> {
    gmtime_r(time, Scratch::get(&DATE)?)
}

#[export]
fn gmtime_r(time: Ptr<i64>, out: Ptr<ZonedTm>) -> CResult<Ptr<ZonedTm>> {
    Zone::UTC.write_date(time, out)
}

#[export]
fn gmtime_s(time: Ptr<i64>, out: Ptr<Tm>) -> CResult<Ptr<Tm>> {
    Ok(out.write(Zone::UTC.date(time)?).map(|()| out)?)
}

#[export]
fn localtime(time: Ptr<i64>) -> CResult<Ptr<ZonedTm>> {
    localtime_r(time, Scratch::get(&DATE)?)
}

#[export]
fn localtime_r(time: Ptr<i64>, out: Ptr<ZonedTm>) -> CResult<Ptr<ZonedTm>> {
    Zone::local().write_date(time, out)
}

#[export]
fn localtime_s(time: Ptr<i64>, out: Ptr<Tm>) -> CResult<Ptr<Tm>> {
    Ok(out.write(Zone::local().date(time)?).map(|()| out)?)
}

#[export]
fn mktime(tm: Ptr<Tm>) -> CResult<i64> {
    Zone::local().normalise(tm)
}

#[export]
fn timegm(tm: Ptr<Tm>) -> CResult<i64> {
    Zone::UTC.normalise(tm)
}

/// The zone of `%z` and `%Z` is always the local one, since the console's `struct tm` does not carry any.
#[export(name = "strftime")]
fn format_date(out: Ptr<u8>, size: u64, format: Str, tm: Ptr<Tm>) -> Checked<u64> {
    let mut text = Vec::new();
    strftime::format(&mut text, format.bytes()?, &tm.read()?, Zone::local());
    out.write_text(&text, size)?;
    Ok(if (text.len() as u64) < size { text.len() as u64 } else { 0 })
}

fn write_date_text(tm: Tm, out: Ptr<u8>) -> CResult<Ptr<u8>> {
    let mut text = Vec::new();
    strftime::format(&mut text, b"%c\n", &tm, Zone::UTC);
    out.write_text(&text, DATE_SIZE)?;
    Ok(out)
}

#[export]
fn asctime(tm: Ptr<Tm>) -> CResult<Ptr<u8>> {
    asctime_r(tm, Scratch::get(&DATE_TEXT)?.cast())
}

#[export]
fn asctime_r(tm: Ptr<Tm>, out: Ptr<u8>) -> CResult<Ptr<u8>> {
    write_date_text(tm.read()?, out)
}

#[export]
fn ctime(time: Ptr<i64>) -> CResult<Ptr<u8>> {
    ctime_r(time, Scratch::get(&DATE_TEXT)?.cast())
}

#[export]
fn ctime_r(time: Ptr<i64>, out: Ptr<u8>) -> CResult<Ptr<u8>> {
    write_date_text(Zone::local().date(time)?, out)
}
