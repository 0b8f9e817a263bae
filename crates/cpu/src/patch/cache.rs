//! Remembers where a large segment's sites are, since finding them means decoding all of it.
//!
//! A file is named after a hash of all that the search depends on. It holds an offset and a room for each site, and
//! an offset and a size for each leaf function, as 32-bit words, and then their hash. One that does not check out is
//! made again.

use std::fs;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::{Xxh3, xxh3_64};
use zerocopy::IntoBytes;

use super::Code;
use super::discover::{self, Found, Site};
use crate::fault::decode;
use crate::{Extensions, os};

/// Raise this whenever the search could find something else.
const VERSION: u64 = 2;
/// Marks the size of a leaf function.
const LEAF: u32 = 1 << 31;
/// A smaller segment is searched in a few milliseconds.
const WORTH_KEEPING: usize = 2 << 20;

pub fn search(code: &Code<'_>, emulated: Extensions, folder: Option<&Path>) -> Found {
    let Some(folder) = folder.filter(|_| code.bytes.len() >= WORTH_KEEPING) else {
        return discover::search(code, emulated);
    };
    let path = file(code, emulated, folder);
    read(code, &path).unwrap_or_else(|| {
        let found = discover::search(code, emulated);
        let sites = found.sites.iter().map(|it| [(it.address() - code.address) as u32, it.room as u32]);
        let leaves = found.leaves.iter().map(|it| [it.start as u32, it.len() as u32 | LEAF]);
        let words: Vec<_> = sites.chain(leaves).collect();
        let bytes = [words.as_bytes(), xxh3_64(words.as_bytes()).as_bytes()].concat();
        // Without the file, the next load is only slower.
        let _ = fs::create_dir_all(folder).and_then(|()| fs::write(path, bytes));
        found
    })
}

fn file(code: &Code<'_>, emulated: Extensions, folder: &Path) -> PathBuf {
    let functions = code.functions.iter().flat_map(|function| [&function.start, &function.end]);
    let places: Vec<u64> = functions.chain(code.entries).map(|place| place.0.wrapping_sub(code.address.0)).collect();
    let host = os::THREAD_POINTER.into();
    let sizes = [VERSION, host, emulated.bits().into(), code.functions.len() as u64, code.bytes.len() as u64];
    let mut hash = Xxh3::new();
    [sizes.as_bytes(), places.as_bytes(), code.bytes].into_iter().for_each(|part| hash.update(part));
    folder.join(format!("{:032x}", hash.digest128()))
}

fn read(code: &Code<'_>, path: &Path) -> Option<Found> {
    let bytes = fs::read(path).ok()?;
    let (words, _) = bytes.split_last_chunk().filter(|&(words, &sum)| xxh3_64(words) == u64::from_le_bytes(sum))?;
    let mut found = Found::default();
    for record in words.as_chunks::<8>().0 {
        let [offset, size]: [u32; 2] = zerocopy::transmute!(*record);
        let range = offset as usize..offset as usize + (size & !LEAF) as usize;
        let bytes = code.bytes.get(range.clone())?;
        if size & LEAF != 0 {
            found.leaves.push(range);
        } else {
            let instruction = Some(decode(bytes, code.address + u64::from(offset))).filter(|it| !it.is_invalid())?;
            found.sites.push(Site { instruction, room: range.len() });
        }
    }
    Some(found)
}

#[cfg(test)]
mod tests {
    use setebos_abi::GuestAddr;

    use super::*;

    #[test]
    fn a_kept_search_is_used_at_any_address_unless_it_is_damaged_or_stale() {
        let (folder, mut bytes) = (tempfile::tempdir().unwrap(), vec![0xc3; WORTH_KEEPING]);
        let access = b"\x64\x48\x8b\x04\x25\0\0\0\0";
        let found = |bytes: &[u8], base: u64| {
            let code = Code { address: GuestAddr(base), bytes, functions: &[], entries: &[GuestAddr(base)] };
            let sites = search(&code, Extensions::empty(), Some(folder.path())).sites;
            sites.iter().map(|site| site.address().0 - base).collect::<Vec<_>>()
        };
        bytes[100..109].copy_from_slice(access);
        assert_eq!(found(&bytes, 0x40_0000), [100]);

        let file = fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
        let whole = fs::read(&file).unwrap();
        fs::write(&file, xxh3_64(&[]).as_bytes()).unwrap();
        assert_eq!(found(&bytes, 0x80_0000), [], "the file is not read");
        fs::write(&file, &whole[1..]).unwrap();
        assert_eq!(found(&bytes, 0x80_0000), [100]);
        assert_eq!(fs::read(&file).unwrap(), whole);

        bytes[200..209].copy_from_slice(access);
        assert_eq!(found(&bytes, 0x40_0000), [100, 200]);
    }
}
