//! `sce::Json::Value`.

use std::mem::offset_of;

use setebos_abi::{GuestAddr, Ptr, Str, Word, export};
use setebos_kernel::call_guest;

use super::containers::bytes;
use super::store::{Handle, Store, Value, kind, nothing};
use super::tree::Tree;
use super::{LIBRARY, Member, NULL_ACCESS};

type This = Ptr<Value>;

/// Declares, for each type of argument, the constructor under its two names and the `set` member.
macro_rules! forms {
    ($($new:ident $complete:literal $base:literal, $set:ident $set_name:literal:
        |$store:ident, $argument:ident: $type:ty| $tree:expr;)*) => {$(
        #[export(name = $complete, also = $base)]
        fn $new(this: This, $argument: $type) -> Member {
            Store::with(|$store| {
                let tree = $tree;
                this.write($store.create(&tree)?)
            })
        }

        #[export(name = $set_name)]
        fn $set(this: This, $argument: $type) -> Member {
            Store::with(|$store| {
                let tree = $tree;
                $store.assign(this, &tree)
            })
        }
    )*};
}

forms! {
    new_bool "_ZN3sce4Json5ValueC1Eb" "_ZN3sce4Json5ValueC2Eb",
        set_bool "_ZN3sce4Json5Value3setEb":
        |store, value: bool| Tree::Boolean(value);
    new_integer "_ZN3sce4Json5ValueC1El" "_ZN3sce4Json5ValueC2El",
        set_integer "_ZN3sce4Json5Value3setEl":
        |store, value: i64| Tree::Integer(value);
    new_unsigned "_ZN3sce4Json5ValueC1Em" "_ZN3sce4Json5ValueC2Em",
        set_unsigned "_ZN3sce4Json5Value3setEm":
        |store, value: u64| Tree::Unsigned(value);
    new_real "_ZN3sce4Json5ValueC1Ed" "_ZN3sce4Json5ValueC2Ed",
        set_real "_ZN3sce4Json5Value3setEd":
        |store, value: f64| Tree::Real(value);
    new_type "_ZN3sce4Json5ValueC1ENS0_9ValueTypeE" "_ZN3sce4Json5ValueC2ENS0_9ValueTypeE",
        set_type "_ZN3sce4Json5Value3setENS0_9ValueTypeE":
        |store, kind: u32| Tree::empty(kind);
    new_text "_ZN3sce4Json5ValueC1EPKc" "_ZN3sce4Json5ValueC2EPKc",
        set_text "_ZN3sce4Json5Value3setEPKc":
        |store, text: Str| Tree::String(bytes(text)?);
    new_string "_ZN3sce4Json5ValueC1ERKNS0_6StringE" "_ZN3sce4Json5ValueC2ERKNS0_6StringE",
        set_string "_ZN3sce4Json5Value3setERKNS0_6StringE":
        |store, other: Ptr<Handle>| store.load_container(kind::STRING, other)?;
    new_array "_ZN3sce4Json5ValueC1ERKNS0_5ArrayE" "_ZN3sce4Json5ValueC2ERKNS0_5ArrayE",
        set_array "_ZN3sce4Json5Value3setERKNS0_5ArrayE":
        |store, other: Ptr<Handle>| store.load_container(kind::ARRAY, other)?;
    new_object "_ZN3sce4Json5ValueC1ERKNS0_6ObjectE" "_ZN3sce4Json5ValueC2ERKNS0_6ObjectE",
        set_object "_ZN3sce4Json5Value3setERKNS0_6ObjectE":
        |store, other: Ptr<Handle>| store.load_container(kind::OBJECT, other)?;
    new_value "_ZN3sce4Json5ValueC1ERKS1_" "_ZN3sce4Json5ValueC2ERKS1_",
        set_value "_ZN3sce4Json5Value3setERKS1_":
        |store, other: Ptr<Value>| store.load(other)?;
}

#[export(name = "_ZN3sce4Json5ValueC1Ev", also = "_ZN3sce4Json5ValueC2Ev")]
fn new(this: This) -> Member {
    this.write(Value::default())
}

#[export(name = "_ZN3sce4Json5ValueD1Ev", also = "_ZN3sce4Json5ValueD2Ev", also = "_ZN3sce4Json5Value5clearEv")]
fn clear(this: This) -> Member {
    set_type(this, 0)
}

#[export(name = "_ZN3sce4Json5ValueaSERKS1_")]
fn assign(this: This, other: This) -> Member<This> {
    set_value(this, other).map(|()| this)
}

#[export(name = "_ZN3sce4Json5Value4swapERS1_")]
fn swap(this: This, other: This) -> Member {
    let (ours, theirs) = (this.read()?, other.read()?);
    this.write(theirs).and(other.write(ours))
}

#[export(name = "_ZNK3sce4Json5Value7getTypeEv")]
fn get_type(this: This) -> Member<u32> {
    Ok(this.read()?.kind)
}

#[export(name = "_ZNK3sce4Json5Value5countEv")]
fn count(this: This) -> Member<usize> {
    Store::with(|store| Ok(store.get(this.read()?.handle()).values.len()))
}

fn field(this: This, offset: usize) -> GuestAddr {
    this.addr() + offset as u64
}

/// Where a value has its payload as the type `wanted`. Numbers convert.
fn payload(this: This, wanted: u32) -> Member<Option<GuestAddr>> {
    let value = this.read()?;
    let converted = match (value.kind, wanted) {
        (kind::INTEGER, kind::REAL) => (value.payload as i64 as f64).to_bits(),
        (kind::UNSIGNED, kind::REAL) => (value.payload as f64).to_bits(),
        (kind::REAL, kind::INTEGER) => f64::from_bits(value.payload) as i64 as u64,
        (kind::REAL, kind::UNSIGNED) => f64::from_bits(value.payload) as u64,
        (kind::INTEGER, kind::UNSIGNED) | (kind::UNSIGNED, kind::INTEGER) => value.payload,
        (held, _) => return Ok((held == wanted).then(|| field(this, offset_of!(Value, payload)))),
    };
    let place = field(this, offset_of!(Value, converted));
    Ptr::new(place).write(converted).map(|()| Some(place))
}

/// For a value of another type, the title's callback chooses what is read, and otherwise it is zero or empty.
fn get(this: This, wanted: u32) -> Member<GuestAddr> {
    let (callback, argument) = *NULL_ACCESS.lock();
    let found = match payload(this, wanted)? {
        None if !callback.is_null() => {
            payload(Ptr::from_word(call_guest(callback, &[wanted.into(), this.addr().0, argument])), wanted)?
        }
        found => found,
    };
    Ok(found.unwrap_or(nothing::<u64>().addr()))
}

/// Declares, for each type, the getter and the member that gives a pointer, which is null for another type.
macro_rules! getters {
    ($($kind:ident: $get:ident $get_name:literal, $refer:ident $refer_name:literal;)*) => {$(
        #[export(name = $get_name)]
        fn $get(this: This) -> Member<GuestAddr> {
            get(this, kind::$kind)
        }

        #[export(name = $refer_name)]
        fn $refer(this: This) -> Member<GuestAddr> {
            Ok(if this.read()?.kind == kind::$kind { field(this, offset_of!(Value, payload)) } else { GuestAddr::NULL })
        }
    )*};
}

getters! {
    BOOLEAN: get_boolean "_ZNK3sce4Json5Value10getBooleanEv", refer_boolean "_ZN3sce4Json5Value12referBooleanEv";
    INTEGER: get_integer "_ZNK3sce4Json5Value10getIntegerEv", refer_integer "_ZN3sce4Json5Value12referIntegerEv";
    UNSIGNED: get_unsigned "_ZNK3sce4Json5Value11getUIntegerEv", refer_unsigned "_ZN3sce4Json5Value13referUIntegerEv";
    REAL: get_real "_ZNK3sce4Json5Value7getRealEv", refer_real "_ZN3sce4Json5Value9referRealEv";
    STRING: get_string "_ZNK3sce4Json5Value9getStringEv", refer_string "_ZN3sce4Json5Value11referStringEv";
    ARRAY: get_array "_ZNK3sce4Json5Value8getArrayEv", refer_array "_ZN3sce4Json5Value10referArrayEv";
    OBJECT: get_object "_ZNK3sce4Json5Value9getObjectEv", refer_object "_ZN3sce4Json5Value11referObjectEv";
}

/// An element that does not exist reads as null.
#[export(name = "_ZNK3sce4Json5ValueixEm", also = "_ZNK3sce4Json5Value8getValueEm")]
fn element(this: This, index: usize) -> Member<This> {
    Store::with(|store| Ok(store.get(this.read()?.handle()).values.get(index).copied().unwrap_or(nothing())))
}

#[export(name = "_ZNK3sce4Json5ValueixEPKc")]
fn member(this: This, key: Str) -> Member<This> {
    Store::with(|store| Ok(store.member(this.read()?.handle(), &bytes(key)?).unwrap_or(nothing())))
}

#[export(name = "_ZNK3sce4Json5ValueixERKNS0_6StringE", also = "_ZNK3sce4Json5Value8getValueERKNS0_6StringE")]
fn member_by_string(this: This, key: Ptr<Handle>) -> Member<This> {
    Store::with(|store| Ok(store.member(this.read()?.handle(), &store.text(key.read()?)?).unwrap_or(nothing())))
}
