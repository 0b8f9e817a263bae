//! What strings, arrays and objects hold. Their values and text lie in guest memory, where the title can refer to them.

use std::sync::LazyLock;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use setebos_abi::{Ambient, GuestAddr, Ptr, assert_size, word};
use setebos_kernel::Process;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::Member;
use super::tree::Tree;

/// How deep a value that is copied or printed may nest.
const MAX_DEPTH: u32 = 512;

word! {
    /// All that a `String`, `Array` or `Object` is to the title. One that is stale stands for an empty one.
    pub struct Handle(u64);
}

/// The library's numbers for the types of value.
pub mod kind {
    pub const BOOLEAN: u32 = 1;
    pub const INTEGER: u32 = 2;
    pub const UNSIGNED: u32 = 3;
    pub const REAL: u32 = 4;
    pub const STRING: u32 = 5;
    pub const ARRAY: u32 = 6;
    pub const OBJECT: u32 = 7;
}

#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Value {
    parent: GuestAddr,
    /// A number as another type, for a getter to return a reference to.
    pub converted: u64,
    /// A number's bits, or a [`Handle`].
    pub payload: u64,
    padding: u32,
    pub kind: u32,
}

assert_size!(Value, 32);

impl Value {
    /// What it holds, if it is a string, an array or an object.
    pub fn handle(self) -> Handle {
        Handle(if self.kind >= kind::STRING { self.payload } else { 0 })
    }
}

#[derive(Default)]
pub struct Contents {
    /// A string's bytes, with a terminator, and its length.
    pub text: Option<(Ptr<u8>, u64)>,
    /// An array's values, or an object's in the order in which they were added.
    pub values: Vec<Ptr<Value>>,
    /// Each of an object's keys, and the place of its value.
    pub keys: FxHashMap<Vec<u8>, usize>,
}

#[derive(Default)]
pub struct Store {
    contents: FxHashMap<Handle, Contents>,
    issued: u64,
}

fn allocate<T>(size: u64) -> Ptr<T> {
    let process = Process::get();
    Ptr::new(process.heap().allocate(size).unwrap_or_else(|_| process.abort("there is no memory for a JSON value")))
}

/// Zeros in guest memory, which read as null, false, 0, "" and an empty container.
pub fn nothing<T>() -> Ptr<T> {
    static ZEROS: LazyLock<Ptr<u8>> = LazyLock::new(|| allocate(64));
    ZEROS.cast()
}

impl Store {
    pub fn with<R>(work: impl FnOnce(&mut Self) -> R) -> R {
        static STORE: LazyLock<Mutex<Store>> = LazyLock::new(Mutex::default);
        work(&mut STORE.lock())
    }

    pub fn get(&self, handle: Handle) -> &Contents {
        static EMPTY: LazyLock<Contents> = LazyLock::new(Contents::default);
        self.contents.get(&handle).unwrap_or(&EMPTY)
    }

    pub fn text(&self, handle: Handle) -> Member<Vec<u8>> {
        let (start, length) = self.get(handle).text.unwrap_or_default();
        start.bytes(length).map(Vec::from)
    }

    /// Adds a value to an array or, under a key that is new to it, to an object.
    pub fn push(&mut self, container: Handle, key: Option<&[u8]>, tree: &Tree) -> Member<Ptr<Value>> {
        if !self.contents.contains_key(&container) {
            return Ok(nothing());
        }
        let place = allocate(size_of::<Value>() as u64);
        place.write(self.create(tree)?)?;
        let contents = self.contents.entry(container).or_default();
        contents.keys.extend(key.map(|key| (key.to_vec(), contents.values.len())));
        contents.values.push(place);
        Ok(place)
    }

    pub fn member(&self, object: Handle, key: &[u8]) -> Option<Ptr<Value>> {
        let contents = self.get(object);
        contents.keys.get(key).map(|&index| contents.values[index])
    }

    pub fn create(&mut self, tree: &Tree) -> Member<Value> {
        let mut contain = |contents| {
            self.issued += 1;
            self.contents.insert(Handle(self.issued), contents);
            self.issued
        };
        let (kind, payload) = match tree {
            Tree::Null => (0, 0),
            Tree::Boolean(value) => (kind::BOOLEAN, (*value).into()),
            Tree::Integer(value) => (kind::INTEGER, *value as u64),
            Tree::Unsigned(value) => (kind::UNSIGNED, *value),
            Tree::Real(value) => (kind::REAL, value.to_bits()),
            Tree::String(bytes) => {
                let start = allocate(bytes.len() as u64 + 1);
                start.write_slice(bytes)?;
                (kind::STRING, contain(Contents { text: Some((start, bytes.len() as u64)), ..Contents::default() }))
            }
            Tree::Array(items) => {
                let array = contain(Contents::default());
                items.iter().try_for_each(|item| self.push(Handle(array), None, item).map(drop))?;
                (kind::ARRAY, array)
            }
            Tree::Object(members) => {
                let object = contain(Contents::default());
                for (key, member) in members {
                    match self.member(Handle(object), key) {
                        Some(earlier) => self.assign(earlier, member)?,
                        None => drop(self.push(Handle(object), Some(key), member)?),
                    }
                }
                (kind::OBJECT, object)
            }
        };
        Ok(Value { kind, payload, ..Value::default() })
    }

    pub fn destroy(&mut self, handle: Handle) -> Member {
        let (heap, mut handles) = (Process::get().heap(), vec![handle]);
        while let Some(handle) = handles.pop() {
            let Contents { text, values, .. } = self.contents.remove(&handle).unwrap_or_default();
            text.inspect(|(start, length)| heap.free(start.addr(), length + 1));
            for value in values {
                handles.push(value.read()?.handle());
                heap.free(value.addr(), size_of::<Value>() as u64);
            }
        }
        Ok(())
    }

    /// Changes a value that has been constructed.
    pub fn assign(&mut self, place: Ptr<Value>, tree: &Tree) -> Member {
        if place != nothing() {
            self.destroy(place.read()?.handle())?;
            place.write(self.create(tree)?)?;
        }
        Ok(())
    }

    /// Changes a string, array or object that has been constructed.
    pub fn replace(&mut self, place: Ptr<Handle>, tree: &Tree) -> Member {
        if place != nothing() {
            self.destroy(place.read()?)?;
            place.write(self.create(tree)?.handle())?;
        }
        Ok(())
    }

    pub fn load(&self, value: Ptr<Value>) -> Member<Tree> {
        self.copy(value.read()?, 0)
    }

    /// A string, array or object of the type `kind`.
    pub fn load_container(&self, kind: u32, place: Ptr<Handle>) -> Member<Tree> {
        self.copy(Value { kind, payload: place.read()?.0, ..Value::default() }, 0)
    }

    fn copy(&self, value: Value, depth: u32) -> Member<Tree> {
        if depth > MAX_DEPTH {
            Process::get().abort(format_args!("a JSON value nests more than {MAX_DEPTH} deep"));
        }
        let (contents, inner) = (self.get(value.handle()), |place: &Ptr<Value>| self.copy(place.read()?, depth + 1));
        Ok(match value.kind {
            kind::BOOLEAN => Tree::Boolean(value.payload as u8 != 0),
            kind::INTEGER => Tree::Integer(value.payload as i64),
            kind::UNSIGNED => Tree::Unsigned(value.payload),
            kind::REAL => Tree::Real(f64::from_bits(value.payload)),
            kind::STRING => Tree::String(self.text(value.handle())?),
            kind::ARRAY => Tree::Array(contents.values.iter().map(inner).collect::<Member<_>>()?),
            kind::OBJECT => {
                let mut keys: Vec<_> = contents.keys.iter().collect();
                keys.sort_by_key(|&(_, index)| index);
                let members = keys.into_iter().map(|(key, &index)| Ok((key.clone(), inner(&contents.values[index])?)));
                Tree::Object(members.collect::<Member<_>>()?)
            }
            _ => Tree::Null,
        })
    }
}
