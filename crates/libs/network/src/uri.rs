//! `libSceHttp`'s functions for the text of addresses, which need no network.

use setebos_abi::{Ptr, SceError, SceResult, Str, assert_size, export};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

const LIBRARY: &str = "libSceHttp";

const OUT_OF_MEMORY: SceError = SceError(0x8043_1022);
const INVALID_VALUE: SceError = SceError(0x8043_11fe);
const INVALID_URL: SceError = SceError(0x8043_3060);

const MAX_LENGTH: u64 = 1 << 20;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Parts {
    /// Whether it lacks the two slashes.
    is_opaque: u32,
    padding: u32,
    /// The scheme, user, password, host, path, query and fragment. The last two keep their marks.
    texts: [Str; 7],
    port: u16,
    reserved: [u8; 14],
}

assert_size!(Parts, 80);

fn usual_port(scheme: &str) -> u16 {
    [("http", 80), ("https", 443)].into_iter().find(|(name, _)| scheme.eq_ignore_ascii_case(name)).map_or(0, |it| it.1)
}

/// Gives the size of `bytes`, and writes them if the title gave room.
fn deliver(bytes: &[u8], out: Ptr<u8>, needed: Ptr<u64>, room: u64) -> SceResult {
    if !needed.is_null() {
        needed.write(bytes.len() as u64).map_err(|_| INVALID_VALUE)?;
    }
    match (out.is_null(), needed.is_null()) {
        (true, true) => Err(INVALID_VALUE),
        (true, false) => Ok(()),
        _ if room < bytes.len() as u64 => Err(OUT_OF_MEMORY),
        _ => out.write_slice(bytes).map_err(|_| INVALID_VALUE),
    }
}

/// Splits as RFC 3986 does, changing nothing. Returns the texts, the port, and whether it is opaque.
fn split(uri: &str) -> Option<([&str; 7], u16, bool)> {
    let (rest, fragment) = uri.split_at(uri.find('#').unwrap_or(uri.len()));
    let (rest, query) = rest.split_at(rest.find('?').unwrap_or(rest.len()));
    let (scheme, rest) = rest.split_once(':').filter(|(scheme, _)| !scheme.contains('/')).unwrap_or(("", rest));
    let (is_opaque, rest) = rest.strip_prefix("//").map_or((true, rest), |rest| (false, rest));
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let (login, place) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let (host, port) = place.rsplit_once(':').filter(|(_, port)| !port.contains(']')).unwrap_or((place, ""));
    let port = if port.is_empty() { usual_port(scheme) } else { port.parse().ok()? };
    Some(([scheme, user, password, host.trim_matches(['[', ']']), path, query, fragment], port, is_opaque))
}

/// The parts' texts go in `pool`.
#[export]
fn sceHttpUriParse(out: Ptr<Parts>, uri: Str, pool: Ptr<u8>, needed: Ptr<u64>, room: u64) -> SceResult {
    let uri = uri.prefix(MAX_LENGTH).ok().and_then(|bytes| str::from_utf8(bytes).ok());
    let (texts, port, is_opaque) = uri.and_then(split).ok_or(INVALID_URL)?;
    let mut bytes = Vec::new();
    let texts = texts.map(|text| {
        let start = Str(pool.at(bytes.len() as u64));
        bytes.extend(text.bytes().chain([0]));
        start
    });
    deliver(&bytes, pool, needed, room)?;
    let parts = Parts { is_opaque: is_opaque.into(), texts, port, ..Parts::new_zeroed() };
    if pool.is_null() { Ok(()) } else { out.write(parts).map_err(|_| INVALID_VALUE) }
}

/// `wanted` has a bit for each of the scheme, host, port, path, user, password, query and fragment.
#[export]
fn sceHttpUriBuild(out: Ptr<u8>, needed: Ptr<u64>, room: u64, parts: Ptr<Parts>, wanted: u32) -> SceResult {
    let parts = parts.read().map_err(|_| INVALID_VALUE)?;
    let part = |index: usize, bit: u32, before: &str, after: &str| match parts.texts[index].name(MAX_LENGTH) {
        Ok(text) if text.is_empty() || wanted & bit == 0 => Ok(String::new()),
        Ok(text) if index == 3 && text.contains(':') => Ok(format!("[{text}]")),
        Ok(text) => Ok(format!("{before}{text}{after}")),
        Err(_) => Err(INVALID_VALUE),
    };
    let mut uri = part(0, 0x01, "", if parts.is_opaque == 0 { "://" } else { ":" })?;
    let login = part(1, 0x10, "", "")? + &part(2, 0x20, ":", "")?;
    uri.extend([login.as_str(), if login.is_empty() { "" } else { "@" }, &part(3, 0x02, "", "")?]);
    if wanted & 0x04 != 0 && ![0, usual_port(&part(0, !0, "", "")?)].contains(&parts.port) {
        uri += &format!(":{}", parts.port);
    }
    uri.extend([part(4, 0x08, "", "")?, part(5, 0x40, "", "")?, part(6, 0x80, "", "")?]);
    deliver((uri + "\0").as_bytes(), out, needed, room)
}

#[export]
fn sceHttpUriEscape(out: Ptr<u8>, needed: Ptr<u64>, room: u64, text: Str) -> SceResult {
    let escape = |&byte: &u8| match byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    let escaped: String = text.prefix(MAX_LENGTH).map_err(|_| INVALID_VALUE)?.iter().map(escape).collect();
    deliver((escaped + "\0").as_bytes(), out, needed, room)
}
