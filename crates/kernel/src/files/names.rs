//! How the names that a title gives its files are stored on the host.
//!
//! A byte that some host would refuse or misread is stored as `%` and two hexadecimal digits. So any name can be
//! stored, it is stored alike on Linux and Windows, and it can be read back.

use std::fmt::Write;

/// The host's name for a guest's.
pub fn encode(name: &[u8]) -> String {
    let mut stored = String::new();
    let escape = |stored: &mut String, byte: u8| write!(stored, "%{byte:02X}").unwrap_or_default();
    let mut rest = name;
    if is_windows_device(name) {
        escape(&mut stored, name[0]);
        rest = &name[1..];
    }
    let (body, last) = rest.split_at(rest.len() - usize::from(matches!(rest.last(), Some(b'.' | b' '))));
    for chunk in body.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '\0'..' ' | '\x7f' | '"' | '%' | '*' | '/' | ':' | '<' | '>' | '?' | '\\' | '|' => {
                    escape(&mut stored, character as u8);
                }
                _ => stored.push(character),
            }
        }
        chunk.invalid().iter().for_each(|&byte| escape(&mut stored, byte));
    }
    last.iter().for_each(|&byte| escape(&mut stored, byte));
    stored
}

/// The guest's name for a host's. A name that [`encode`] did not make is taken as it is.
pub fn decode(stored: &[u8]) -> Vec<u8> {
    let (mut name, mut rest) = (Vec::new(), stored);
    while let Some((&first, after)) = rest.split_first() {
        let digits = after.get(..2).filter(|_| first == b'%');
        let byte = digits.and_then(|digits| u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok());
        name.push(byte.unwrap_or(first));
        rest = if byte.is_some() { &after[2..] } else { after };
    }
    if encode(&name).as_bytes() == stored { name } else { stored.to_vec() }
}

/// A name without its letter case.
pub fn fold(name: &[u8]) -> Vec<u8> {
    str::from_utf8(name).map_or_else(|_| name.to_ascii_lowercase(), |text| text.to_lowercase().into_bytes())
}

fn is_windows_device(name: &[u8]) -> bool {
    let stem = name.split(|&byte| byte == b'.').next().unwrap_or_default().trim_ascii_end().to_ascii_uppercase();
    match stem.as_slice() {
        b"CON" | b"PRN" | b"AUX" | b"NUL" | b"CONIN$" | b"CONOUT$" => true,
        [b'C', b'O', b'M', number @ ..] | [b'L', b'P', b'T', number @ ..] => {
            matches!(number, [b'0'..=b'9'] | [0xc2, 0xb2 | 0xb3 | 0xb9])
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn awkward_names_come_back() {
        let cases: [(&[u8], &str); 7] = [
            (b"Save: Act 1?.dat", "Save%3A Act 1%3F.dat"),
            (b"con.txt", "%63on.txt"),
            (b"../x", "..%2Fx"),
            (b"..", ".%2E"),
            (b"100%41", "100%2541"),
            (b"\x83\x5a\xff", "%83Z%FF"),
            ("セーブ".as_bytes(), "セーブ"),
        ];
        for (name, stored) in cases {
            assert_eq!((encode(name).as_str(), decode(stored.as_bytes()).as_slice()), (stored, name));
        }
        assert_eq!(decode(b"100%41"), b"100%41");
    }
}
