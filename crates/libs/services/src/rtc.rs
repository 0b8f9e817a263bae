//! `libSceRtc`: dates, and ticks, which are microseconds since the year 1 began.

use chrono::{DateTime, Datelike, FixedOffset, Months, NaiveDate, NaiveDateTime, Timelike};
use setebos_abi::{Plain, Ptr, SceError, SceResult, Str, assert_size, export, word};
use setebos_kernel::Process;
use zerocopy::{FromBytes, Immutable, IntoBytes};

const LIBRARY: &str = "libSceRtc";

const INVALID_POINTER: SceError = SceError(0x80b5_0002);
const INVALID_VALUE: SceError = SceError(0x80b5_0003);
const BAD_PARSE: SceError = SceError(0x80b5_0007);
/// The codes for the other fields follow it, in their order.
const INVALID_YEAR: SceError = SceError(0x80b5_0008);

const SECOND: i64 = 1_000_000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
const YEAR_1601: Tick = Tick(584_388 * DAY);
/// The calendar's tick, in microseconds from the year 1, when 1970 began.
pub const EPOCH: i64 = 719_162 * DAY;
const YEAR_1970: Tick = Tick(EPOCH);
const YEAR_10000: Tick = Tick(3_652_059 * DAY);

word! {
    struct Tick(i64);
}

#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Date {
    year: u16,
    month: u16,
    day: u16,
    hour: u16,
    minute: u16,
    second: u16,
    microsecond: u32,
}

assert_size!(Date, 16);

fn read<T: Plain>(pointer: Ptr<T>) -> SceResult<T> {
    pointer.read().map_err(|_| INVALID_POINTER)
}

fn write<T: Plain>(out: Ptr<T>, value: T) -> SceResult {
    crate::write(out, value, INVALID_POINTER)
}

fn invalid_field(index: usize) -> SceError {
    SceError(INVALID_YEAR.0 + index as u32)
}

fn day(year: i32, month: i32, day: i32) -> SceResult<NaiveDate> {
    let wrong = [(1..=9999).contains(&year), (1..=12).contains(&month)].iter().position(|right| !right);
    NaiveDate::from_ymd_opt(year, month as u32, day as u32)
        .filter(|_| wrong.is_none())
        .ok_or(invalid_field(wrong.unwrap_or(2)))
}

impl Date {
    fn tick(self) -> SceResult<Tick> {
        let mut ticks = i64::from(day(self.year.into(), self.month.into(), self.day.into())?.num_days_from_ce() - 1);
        let parts = [
            (self.hour.into(), 24),
            (self.minute.into(), 60),
            (self.second.into(), 60),
            (self.microsecond.into(), SECOND),
        ];
        for (index, (value, limit)) in (3..).zip(parts) {
            ticks = ticks * limit + Some(value).filter(|&value: &i64| value < limit).ok_or(invalid_field(index))?;
        }
        Ok(Tick(ticks))
    }
}

impl Tick {
    fn now(process: &Process) -> Self {
        Self(YEAR_1970.0 + process.clock().real_time().as_micros() as i64)
    }

    fn of(moment: NaiveDateTime) -> SceResult<Self> {
        YEAR_1970.plus(moment.and_utc().timestamp_micros(), 1)
    }

    fn plus(self, count: i64, unit: i64) -> SceResult<Self> {
        let sum = count.checked_mul(unit).and_then(|span| self.0.checked_add(span));
        sum.filter(|sum| (0..YEAR_10000.0).contains(sum)).map(Self).ok_or(INVALID_VALUE)
    }

    fn moment(self) -> SceResult<NaiveDateTime> {
        Ok(DateTime::from_timestamp_micros(self.plus(0, 0)?.0 - YEAR_1970.0).ok_or(INVALID_VALUE)?.naive_utc())
    }

    fn date(self) -> SceResult<Date> {
        let at = self.moment()?;
        let [year, month, day, hour, minute, second] =
            [at.year() as u32, at.month(), at.day(), at.hour(), at.minute(), at.second()].map(|part| part as u16);
        Ok(Date { year, month, day, hour, minute, second, microsecond: at.nanosecond() / 1000 })
    }
}

fn local_minutes(process: &Process) -> i32 {
    process.clock().utc_offset_minutes()
}

#[export]
fn sceRtcGetTickResolution() -> i64 {
    SECOND
}

/// With no network, the host's clock is the best that there is.
#[export(also = "sceRtcGetCurrentNetworkTick")]
fn sceRtcGetCurrentTick(process: &Process, out: Ptr<Tick>) -> SceResult {
    write(out, Tick::now(process))
}

#[export]
fn sceRtcGetCurrentClock(process: &Process, out: Ptr<Date>, minutes_east: i32) -> SceResult {
    write(out, Tick::now(process).plus(minutes_east.into(), MINUTE)?.date()?)
}

#[export]
fn sceRtcGetCurrentClockLocalTime(process: &Process, out: Ptr<Date>) -> SceResult {
    sceRtcGetCurrentClock(process, out, local_minutes(process))
}

#[export]
fn sceRtcConvertUtcToLocalTime(process: &Process, utc: Ptr<Tick>, out: Ptr<Tick>) -> SceResult {
    sceRtcTickAddMinutes(out, utc, local_minutes(process).into())
}

#[export]
fn sceRtcConvertLocalTimeToUtc(process: &Process, local: Ptr<Tick>, out: Ptr<Tick>) -> SceResult {
    sceRtcTickAddMinutes(out, local, (-local_minutes(process)).into())
}

#[export]
fn sceRtcCheckValid(date: Ptr<Date>) -> SceResult {
    read(date)?.tick().map(drop)
}

#[export]
fn sceRtcIsLeapYear(year: i32) -> SceResult<bool> {
    Ok(day(year, 1, 1)?.leap_year())
}

#[export]
fn sceRtcGetDaysInMonth(year: i32, month: i32) -> SceResult<u8> {
    Ok(day(year, month, 1)?.num_days_in_month())
}

/// Sunday is 0.
#[export]
fn sceRtcGetDayOfWeek(year: i32, month: i32, day_of_month: i32) -> SceResult<u32> {
    Ok(day(year, month, day_of_month)?.weekday().num_days_from_sunday())
}

#[export]
fn sceRtcGetTick(date: Ptr<Date>, out: Ptr<Tick>) -> SceResult {
    write(out, read(date)?.tick()?)
}

#[export]
fn sceRtcSetTick(out: Ptr<Date>, tick: Ptr<Tick>) -> SceResult {
    write(out, read(tick)?.date()?)
}

#[export]
fn sceRtcCompareTick(left: Ptr<Tick>, right: Ptr<Tick>) -> SceResult<i32> {
    Ok(read(left)?.cmp(&read(right)?) as i32)
}

/// Writes the ticks since an epoch, converted. An earlier date gives 0 and an error.
fn write_since(epoch: Tick, date: Ptr<Date>, out: Ptr<i64>, convert: fn(i64) -> i64) -> SceResult {
    let since = read(date)?.tick()?.0 - epoch.0;
    write(out, convert(since.max(0)))?;
    if since < 0 { Err(INVALID_YEAR) } else { Ok(()) }
}

#[export]
fn sceRtcGetTime_t(date: Ptr<Date>, out: Ptr<i64>) -> SceResult {
    write_since(YEAR_1970, date, out, |ticks| ticks / SECOND)
}

#[export]
fn sceRtcSetTime_t(out: Ptr<Date>, seconds: i64) -> SceResult {
    if seconds < 0 { Err(INVALID_VALUE) } else { write(out, YEAR_1970.plus(seconds, SECOND)?.date()?) }
}

#[export]
fn sceRtcGetWin32FileTime(date: Ptr<Date>, out: Ptr<i64>) -> SceResult {
    write_since(YEAR_1601, date, out, |ticks| ticks * 10)
}

#[export]
fn sceRtcSetWin32FileTime(out: Ptr<Date>, tenths: u64) -> SceResult {
    write(out, YEAR_1601.plus((tenths / 10) as i64, 1)?.date()?)
}

macro_rules! additions {
    ($($name:ident($count:ident) $unit:expr;)*) => {$(
        #[export]
        fn $name(out: Ptr<Tick>, tick: Ptr<Tick>, count: $count) -> SceResult {
            write(out, read(tick)?.plus(count.into(), $unit)?)
        }
    )*};
}

additions! {
    sceRtcTickAddTicks(i64) 1;
    sceRtcTickAddMicroseconds(i64) 1;
    sceRtcTickAddSeconds(i64) SECOND;
    sceRtcTickAddMinutes(i64) MINUTE;
    sceRtcTickAddHours(i32) HOUR;
    sceRtcTickAddDays(i32) DAY;
    sceRtcTickAddWeeks(i32) 7 * DAY;
}

/// A day that the new month lacks becomes its last.
#[export]
fn sceRtcTickAddMonths(out: Ptr<Tick>, tick: Ptr<Tick>, count: i32) -> SceResult {
    let (moment, months) = (read(tick)?.moment()?, Months::new(count.unsigned_abs()));
    let moved = if count < 0 { moment.checked_sub_months(months) } else { moment.checked_add_months(months) };
    write(out, Tick::of(moved.ok_or(INVALID_VALUE)?)?)
}

#[export]
fn sceRtcTickAddYears(out: Ptr<Tick>, tick: Ptr<Tick>, count: i32) -> SceResult {
    sceRtcTickAddMonths(out, tick, count.saturating_mul(12))
}

/// With no tick, it is now.
fn zoned(process: &Process, tick: Ptr<Tick>, minutes_east: i32) -> SceResult<DateTime<FixedOffset>> {
    let tick = if tick.is_null() { Tick::now(process) } else { read(tick)? };
    let zone = FixedOffset::east_opt(minutes_east.saturating_mul(60)).ok_or(INVALID_VALUE)?;
    Ok(tick.moment()?.and_utc().with_timezone(&zone))
}

/// Such as `2026-01-02T03:04:05.06+09:00`.
#[export]
fn sceRtcFormatRFC3339(process: &Process, out: Ptr<u8>, tick: Ptr<Tick>, minutes_east: i32) -> SceResult {
    let at = zoned(process, tick, minutes_east)?;
    let zone = if minutes_east == 0 { "Z".into() } else { at.offset().to_string() };
    let text = format!("{}.{:02}{zone}", at.format("%FT%T"), at.nanosecond() / 10_000_000);
    out.write_text(text.as_bytes(), 32).map_err(|_| INVALID_POINTER)
}

#[export]
fn sceRtcFormatRFC3339LocalTime(process: &Process, out: Ptr<u8>, tick: Ptr<Tick>) -> SceResult {
    sceRtcFormatRFC3339(process, out, tick, local_minutes(process))
}

#[export]
fn sceRtcFormatRFC2822(process: &Process, out: Ptr<u8>, tick: Ptr<Tick>, minutes_east: i32) -> SceResult {
    let text = zoned(process, tick, minutes_east)?.format("%a, %d %b %Y %T %z").to_string();
    out.write_text(text.as_bytes(), 32).map_err(|_| INVALID_POINTER)
}

#[export]
fn sceRtcFormatRFC2822LocalTime(process: &Process, out: Ptr<u8>, tick: Ptr<Tick>) -> SceResult {
    sceRtcFormatRFC2822(process, out, tick, local_minutes(process))
}

fn parse(out: Ptr<Tick>, text: Str, parser: fn(&str) -> Option<NaiveDateTime>) -> SceResult {
    let text = String::from_utf8_lossy(text.prefix(128).map_err(|_| INVALID_POINTER)?);
    write(out, Tick::of(parser(text.trim()).ok_or(BAD_PARSE)?)?)
}

#[export]
fn sceRtcParseRFC3339(out: Ptr<Tick>, text: Str) -> SceResult {
    parse(out, text, |text| Some(DateTime::parse_from_rfc3339(text).ok()?.naive_utc()))
}

/// Reads RFC 3339, RFC 2822 or the form of `asctime`.
#[export]
fn sceRtcParseDateTime(out: Ptr<Tick>, text: Str) -> SceResult {
    parse(out, text, |text| match DateTime::parse_from_rfc3339(text).or_else(|_| DateTime::parse_from_rfc2822(text)) {
        Ok(zoned) => Some(zoned.naive_utc()),
        Err(_) => NaiveDateTime::parse_from_str(text, "%c").ok(),
    })
}
