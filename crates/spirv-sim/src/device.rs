//! Buffers, and the pages of them that have been touched.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::provenance::Tag;
use crate::{Fault, limits};

/// The unit in which memory is held, and is asked of a [`Host`].
pub const PAGE_BYTES: usize = 4096;
const PAGE: u64 = PAGE_BYTES as u64;
const RECENT_PAGES: usize = 64;

/// A buffer of a [`Device`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BufferId(u32);

impl BufferId {
    /// The memory that a workgroup shares.
    pub(crate) const SHARED: Self = Self(0);

    /// One of its bytes.
    pub fn at(self, offset: u64) -> Place {
        Place { buffer: self, offset }
    }
}

/// A byte of a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// The buffer.
    pub buffer: BufferId,
    /// The offset in it.
    pub offset: u64,
}

/// A [`Place`] that exists, as one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Location(pub u64);

impl Location {
    pub fn new(place: Place) -> Self {
        Self(u64::from(place.buffer.0) * limits::BUFFER_BYTES + place.offset % limits::BUFFER_BYTES)
    }

    pub fn place(self) -> Place {
        BufferId((self.0 / limits::BUFFER_BYTES) as u32).at(self.0 % limits::BUFFER_BYTES)
    }

    pub fn plus(self, bytes: u64) -> Self {
        Self(self.0 + bytes)
    }

    /// Splits an access into aligned dwords: each one's location, and the bytes of it that are covered.
    pub fn dwords(self, bytes: u8) -> impl Iterator<Item = (Self, Range<u8>)> {
        let end = self.0 + u64::from(bytes);
        let covered = move |dword: u64| self.0.saturating_sub(dword) as u8..(end - dword).min(4) as u8;
        (self.0 / 4..end.div_ceil(4)).map(move |number| (Self(4 * number), covered(4 * number)))
    }
}

/// What a buffer holds at first.
#[derive(Clone, Debug)]
pub enum Contents {
    /// These bytes, and zeros after them.
    Bytes(Vec<u8>),
    /// Zeros.
    Zeros,
    /// Zeros that stand for any value: a branch that depends on them is followed both ways.
    Unknown,
    /// What the [`Host`] says, when a page is first touched.
    Host,
}

/// Supplies the pages of buffers that are too large to copy.
pub trait Host {
    /// Fills the page that starts at a place. If there is none, an access to it is a wild one.
    fn read(&mut self, start: Place, page: &mut [u8; PAGE_BYTES]) -> bool;
}

/// The host of a device that needs none.
impl Host for () {
    fn read(&mut self, _: Place, _: &mut [u8; PAGE_BYTES]) -> bool {
        false
    }
}

#[derive(Debug)]
struct Buffer {
    name: String,
    size: u64,
    contents: Contents,
}

/// Where the value of a dword came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Origin {
    /// It is an input itself.
    Input,
    UnknownInput,
    /// From no input.
    Nowhere,
    /// [`Device::tags`] says.
    Tagged,
}

/// What a page has once a shader has written to it, with provenance on.
#[derive(Debug)]
struct History {
    input: [u8; PAGE_BYTES],
    origins: [Origin; PAGE_BYTES / 4],
}

#[derive(Debug)]
struct Page {
    start: Location,
    bytes: Box<[u8; PAGE_BYTES]>,
    changed: Range<usize>,
    /// The origin of every dword that no shader has written.
    origin: Origin,
    history: Option<Box<History>>,
    /// Whether the host may have changed it.
    stale: bool,
}

impl Page {
    const UNCHANGED: Range<usize> = Range { start: PAGE_BYTES, end: 0 };

    /// Takes bytes from outside, which are inputs from now on.
    fn replace(&mut self, first: usize, bytes: &[u8]) {
        let range = first..first + bytes.len();
        self.bytes[range.clone()].copy_from_slice(bytes);
        if let Some(history) = &mut self.history {
            history.origins[range.start / 4..range.end.div_ceil(4)].fill(self.origin);
            history.input[range].copy_from_slice(bytes);
        }
    }
}

/// Memory that lasts from one dispatch to the next, with the provenance of what shaders have stored in it.
#[derive(Debug)]
pub struct Device {
    buffers: Vec<Buffer>,
    /// The size and the place of each range of physical addresses.
    mappings: BTreeMap<u64, (u64, Place)>,
    last_mapping: (Range<u64>, Location),
    pages: Vec<Page>,
    page_numbers: FxHashMap<u64, usize>,
    recent: [(u64, usize); RECENT_PAGES],
    shared_pages: Vec<usize>,
    histories: usize,
    tags: FxHashMap<Location, Tag>,
    stand_ins: FxHashMap<String, BufferId>,
    pub(crate) memory_limit: u64,
}

impl Default for Device {
    fn default() -> Self {
        let name = "the workgroup's memory".to_owned();
        Self {
            buffers: vec![Buffer { name, size: limits::BUFFER_BYTES, contents: Contents::Zeros }],
            mappings: BTreeMap::new(),
            last_mapping: (0..0, Location(0)),
            pages: Vec::new(),
            page_numbers: FxHashMap::default(),
            recent: [(u64::MAX, 0); RECENT_PAGES],
            shared_pages: Vec::new(),
            histories: 0,
            tags: FxHashMap::default(),
            stand_ins: FxHashMap::default(),
            memory_limit: u64::MAX,
        }
    }
}

/// Splits a range at the ends of pages: each part's location, and its range among the bytes.
fn parts(start: Location, size: usize) -> impl Iterator<Item = (Location, Range<usize>)> {
    let first = (start.0 % PAGE) as usize;
    let starts = (0..first + size).step_by(PAGE_BYTES);
    let ranges = starts.map(move |at| at.saturating_sub(first)..(at + PAGE_BYTES - first).min(size));
    ranges.map(move |range| (start.plus(range.start as u64), range))
}

impl Device {
    /// Makes a buffer. Its name is for messages.
    pub fn add_buffer(&mut self, name: impl Into<String>, size: u64, contents: Contents) -> Result<BufferId> {
        Fault::check_limit(size, limits::BUFFER_BYTES, "bytes in a buffer")?;
        Fault::check_limit(self.buffers.len() as u64 + 1, limits::BUFFERS, "buffers")?;
        self.buffers.push(Buffer { name: name.into(), size, contents });
        Ok(BufferId(self.buffers.len() as u32 - 1))
    }

    /// Gives bytes of a buffer a physical address.
    pub fn map(&mut self, address: u64, size: u64, place: Place) -> Result<()> {
        self.locate(place, size)?;
        let is_free = address.checked_add(size).is_some_and(|end| {
            self.mappings.range(..end).next_back().is_none_or(|(start, (size, _))| start + size <= address)
        });
        if !is_free {
            return Err(Fault::Input(format!(
                "{} overlaps another at {address:#x}, or wraps",
                self.name(place.buffer)
            )));
        }
        self.mappings.extend((size > 0).then_some((address, (size, place))));
        Ok(())
    }

    /// The name of a buffer.
    pub fn name(&self, buffer: BufferId) -> &str {
        self.buffers.get(buffer.0 as usize).map_or("", |buffer| &buffer.name)
    }

    /// The bytes from a place to the end of its buffer.
    pub(crate) fn room(&self, place: Place) -> u64 {
        self.buffers.get(place.buffer.0 as usize).map_or(0, |buffer| buffer.size.saturating_sub(place.offset))
    }

    pub(crate) fn locate(&self, place: Place, size: u64) -> Result<Location> {
        let buffer = self.buffers.get(place.buffer.0 as usize);
        let buffer = buffer.ok_or_else(|| Fault::Input("a buffer belongs to another device".into()))?;
        if place.offset.checked_add(size).is_none_or(|end| end > buffer.size) {
            let Buffer { name, size: whole, .. } = buffer;
            return Err(Fault::Input(format!("{name} has {whole} bytes, so not {size} at offset {}", place.offset)));
        }
        Ok(Location::new(place))
    }

    /// Reads what is in a buffer now. A page of the host's that has not been touched reads as zeros.
    pub fn read(&self, place: Place, bytes: &mut [u8]) -> Result<()> {
        for (at, range) in parts(self.locate(place, bytes.len() as u64)?, bytes.len()) {
            match self.page_numbers.get(&(at.0 / PAGE)) {
                Some(&page) => {
                    let stored = &self.pages[page].bytes[(at.0 % PAGE) as usize..][..range.len()];
                    bytes[range].copy_from_slice(stored);
                }
                None => self.read_initial(at.place(), &mut bytes[range]),
            }
        }
        Ok(())
    }

    fn read_initial(&self, place: Place, bytes: &mut [u8]) {
        bytes.fill(0);
        if let Contents::Bytes(all) = &self.buffers[place.buffer.0 as usize].contents {
            let given = all.get(place.offset as usize..).unwrap_or_default();
            let size = given.len().min(bytes.len());
            bytes[..size].copy_from_slice(&given[..size]);
        }
    }

    /// Writes new input into a buffer that is not the host's.
    pub fn write(&mut self, place: Place, bytes: &[u8]) -> Result<()> {
        for (at, range) in parts(self.locate(place, bytes.len() as u64)?, bytes.len()) {
            self.page(at, &mut ())?.replace((at.0 % PAGE) as usize, &bytes[range]);
        }
        Ok(())
    }

    /// What shaders have written: in each page, from the first byte to the last. They come in no order.
    pub fn changes(&self) -> impl Iterator<Item = (Place, &[u8])> {
        let changed = self.pages.iter().filter(|page| !page.changed.is_empty());
        let changes =
            changed.map(|page| (page.start.plus(page.changed.start as u64).place(), &page.bytes[page.changed.clone()]));
        changes.filter(|(place, _)| place.buffer != BufferId::SHARED)
    }

    /// Forgets the changes, and asks the host for its pages afresh. A dword that it gives as a shader left it keeps
    /// its provenance.
    pub fn refresh(&mut self) {
        self.pages.retain_mut(|page| {
            let is_hosts = matches!(self.buffers[page.start.place().buffer.0 as usize].contents, Contents::Host);
            (page.stale, page.changed) = (is_hosts, Page::UNCHANGED);
            page.start.place().buffer != BufferId::SHARED && (!is_hosts || page.history.is_some())
        });
        self.page_numbers = self.pages.iter().enumerate().map(|(index, page)| (page.start.0 / PAGE, index)).collect();
        self.histories = self.pages.iter().filter(|page| page.history.is_some()).count();
        self.recent.fill((u64::MAX, 0));
        self.shared_pages.clear();
    }

    /// An unknown buffer in place of an input that was not given.
    pub(crate) fn stand_in(&mut self, name: String) -> Result<BufferId> {
        if let Some(&buffer) = self.stand_ins.get(&name) {
            return Ok(buffer);
        }
        let buffer = self.add_buffer(name.clone(), limits::BUFFER_BYTES, Contents::Unknown)?;
        Ok(*self.stand_ins.entry(name).or_insert(buffer))
    }

    pub(crate) fn clear_shared(&mut self) {
        for &index in &self.shared_pages {
            let page = &mut self.pages[index];
            let changed = std::mem::replace(&mut page.changed, Page::UNCHANGED);
            if !changed.is_empty() {
                page.replace(changed.start, &[0; PAGE_BYTES][changed]);
            }
        }
    }

    pub(crate) fn forget_provenance(&mut self) {
        self.pages.iter_mut().for_each(|page| page.history = None);
        (self.histories, self.tags) = (0, FxHashMap::default());
    }

    pub(crate) fn bytes_held(&self) -> u64 {
        let tags = self.tags.capacity() * size_of::<(Location, Tag)>();
        (self.pages.len() * (PAGE_BYTES + size_of::<Page>()) + self.histories * size_of::<History>() + tags) as u64
    }

    #[inline]
    pub(crate) fn physical(&mut self, address: u64, bytes: u8) -> Result<Location> {
        let holds = |range: &Range<u64>| range.contains(&address) && range.end - address >= bytes.into();
        if !holds(&self.last_mapping.0) {
            let found = self.mappings.range(..=address).next_back();
            let found = found.map(|(&start, &(size, place))| (start..start + size, Location::new(place)));
            self.last_mapping = found.filter(|(range, _)| holds(range)).ok_or(Fault::WildPointer { address, bytes })?;
        }
        Ok(self.last_mapping.1.plus(address - self.last_mapping.0.start))
    }

    #[inline]
    fn page(&mut self, at: Location, host: &mut dyn Host) -> Result<&mut Page> {
        let number = at.0 / PAGE;
        let slot = (number ^ (at.0 / limits::BUFFER_BYTES * 11)) as usize % RECENT_PAGES;
        if self.recent[slot].0 != number {
            self.recent[slot] = (number, self.find_page(Location(number * PAGE), host)?);
        }
        Ok(&mut self.pages[self.recent[slot].1])
    }

    fn find_page(&mut self, start: Location, host: &mut dyn Host) -> Result<usize> {
        let (known, place) = (self.page_numbers.get(&(start.0 / PAGE)).copied(), start.place());
        if let Some(index) = known.filter(|&index| !self.pages[index].stale) {
            return Ok(index);
        }
        let (mut bytes, absent) = (Box::new([0; PAGE_BYTES]), Fault::WildPointer { address: place.offset, bytes: 1 });
        let origin = match self.buffers.get(place.buffer.0 as usize).map(|buffer| &buffer.contents) {
            None => return Err(absent),
            Some(Contents::Host) if !host.read(place, &mut bytes) => return Err(absent),
            Some(Contents::Host) => Origin::Input,
            Some(Contents::Unknown) => Origin::UnknownInput,
            Some(_) if place.buffer == BufferId::SHARED => Origin::Nowhere,
            Some(_) => {
                self.read_initial(place, &mut *bytes);
                Origin::Input
            }
        };
        if let Some(index) = known {
            let page = &mut self.pages[index];
            for (first, dword) in (0..).step_by(4).zip(bytes.chunks(4)) {
                if page.bytes[first..first + 4] != *dword {
                    page.replace(first, dword);
                }
            }
            page.stale = false;
            return Ok(index);
        }
        Fault::check_limit(self.bytes_held(), self.memory_limit, "bytes of memory")?;
        let index = self.pages.len();
        self.pages.push(Page { start, bytes, changed: Page::UNCHANGED, origin, history: None, stale: false });
        self.page_numbers.insert(start.0 / PAGE, index);
        self.shared_pages.extend((origin == Origin::Nowhere).then_some(index));
        Ok(index)
    }

    /// Reads a scalar.
    #[inline]
    pub(crate) fn load(&mut self, at: Location, bytes: u8, host: &mut dyn Host) -> Result<u64> {
        if let Some(word) = self.page(at, host)?.bytes[(at.0 % PAGE) as usize..].first_chunk() {
            return Ok(u64::from_le_bytes(*word) & crate::alu::ones(8 * bytes));
        }
        (0..bytes)
            .rev()
            .map(|byte| at.plus(byte.into()))
            .try_fold(0, |value, at| Ok(value << 8 | u64::from(self.page(at, host)?.bytes[(at.0 % PAGE) as usize])))
    }

    /// Writes a scalar. Its provenance, if there is to be any, must have been set first.
    #[inline]
    pub(crate) fn store(&mut self, at: Location, bytes: u8, value: u64, host: &mut dyn Host) -> Result<()> {
        let (first, page) = ((at.0 % PAGE) as usize, self.page(at, host)?);
        let size = usize::from(bytes).min(PAGE_BYTES - first);
        match size {
            4 => page.bytes[first..first + 4].copy_from_slice(&(value as u32).to_le_bytes()),
            _ => page.bytes[first..first + size].copy_from_slice(&value.to_le_bytes()[..size]),
        }
        page.changed = page.changed.start.min(first)..page.changed.end.max(first + size);
        match bytes - size as u8 {
            0 => Ok(()),
            rest => self.store(at.plus(size as u64), rest, value >> (8 * size), host),
        }
    }

    /// A byte as it was before any shader wrote it.
    pub(crate) fn input(&mut self, at: Location, host: &mut dyn Host) -> u8 {
        let input =
            |page: &mut Page| page.history.as_ref().map_or(&*page.bytes, |it| &it.input)[(at.0 % PAGE) as usize];
        self.page(at, host).map_or(0, input)
    }

    fn dword_tag(&mut self, dword: Location, host: &mut dyn Host) -> Result<Tag> {
        let page = self.page(dword, host)?;
        Ok(match page.history.as_ref().map_or(page.origin, |history| history.origins[(dword.0 % PAGE) as usize / 4]) {
            Origin::Nowhere => Tag::NONE,
            Origin::Tagged => self.tags[&dword],
            origin => Tag::input(dword, 32, origin == Origin::UnknownInput),
        })
    }

    /// The provenance of a scalar in memory.
    pub(crate) fn tag(&mut self, at: Location, bytes: u8, host: &mut dyn Host) -> Result<Tag> {
        if bytes == 4 && at.0.is_multiple_of(4) {
            return self.dword_tag(at, host);
        }
        let mut tag = Tag::NONE;
        for (dword, covered) in at.dwords(bytes) {
            let moved = 8 * dword.0.wrapping_sub(at.0) as i32;
            tag.absorb(&self.dword_tag(dword, host)?, 8 * covered.start..8 * covered.end, moved);
        }
        Ok(tag)
    }

    pub(crate) fn set_tag(&mut self, at: Location, bytes: u8, tag: &Tag, host: &mut dyn Host) -> Result<()> {
        for (dword, covered) in at.dwords(bytes) {
            let (mut new, moved) = (Tag::NONE, 8 * at.0.wrapping_sub(dword.0) as i32);
            let bit = |byte: u8| (8 * i32::from(byte) - moved) as u8;
            new.absorb(tag, bit(covered.start)..bit(covered.end), moved);
            for kept in [0..8 * covered.start, 8 * covered.end..32].into_iter().filter(|kept| !kept.is_empty()) {
                new.absorb(&self.dword_tag(dword, host)?, kept, 0);
            }
            let page = self.page(dword, host)?;
            let is_new = page.history.is_none();
            let fresh = || Box::new(History { input: *page.bytes, origins: [page.origin; PAGE_BYTES / 4] });
            let origin = &mut page.history.get_or_insert_with(fresh).origins[(dword.0 % PAGE) as usize / 4];
            *origin = if new.is_none() { Origin::Nowhere } else { Origin::Tagged };
            if !new.is_none() {
                self.tags.insert(dword, new);
            }
            self.histories += usize::from(is_new);
        }
        Ok(())
    }
}
