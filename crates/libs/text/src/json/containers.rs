//! `sce::Json::String`, `Array` and `Object`.

use setebos_abi::{Ptr, Str, export};

use super::store::{Handle, Store, Value, kind, nothing};
use super::tree::Tree;
use super::{LIBRARY, Member};

type This = Ptr<Handle>;

/// A null pointer is the empty text.
pub fn bytes(text: Str) -> Member<Vec<u8>> {
    if text.is_null() { Ok(Vec::new()) } else { text.bytes().map(Vec::from) }
}

fn construct(this: This, tree: impl FnOnce(&Store) -> Member<Tree>) -> Member {
    Store::with(|store| this.write(store.create(&tree(store)?)?.handle()))
}

/// Declares the members that all three have.
macro_rules! life_cycles {
    ($($kind:ident: $new:ident $new1:literal $new2:literal, $copy:ident $copy1:literal $copy2:literal,
        $delete:ident $delete1:literal $delete2:literal, $assign:ident $assign1:literal, $clear:ident $clear1:literal;)*) => {$(
        #[export(name = $new1, also = $new2)]
        fn $new(this: This) -> Member {
            construct(this, |_| Ok(Tree::empty(kind::$kind)))
        }

        #[export(name = $copy1, also = $copy2)]
        fn $copy(this: This, other: This) -> Member {
            construct(this, |store| store.load_container(kind::$kind, other))
        }

        #[export(name = $delete1, also = $delete2)]
        fn $delete(this: This) -> Member {
            Store::with(|store| store.replace(this, &Tree::Null))
        }

        #[export(name = $assign1)]
        fn $assign(this: This, other: This) -> Member<This> {
            Store::with(|store| store.replace(this, &store.load_container(kind::$kind, other)?)).map(|()| this)
        }

        #[export(name = $clear1)]
        fn $clear(this: This) -> Member {
            Store::with(|store| store.replace(this, &Tree::empty(kind::$kind)))
        }
    )*};
}

life_cycles! {
    STRING:
        new_string "_ZN3sce4Json6StringC1Ev" "_ZN3sce4Json6StringC2Ev",
        copy_string "_ZN3sce4Json6StringC1ERKS1_" "_ZN3sce4Json6StringC2ERKS1_",
        delete_string "_ZN3sce4Json6StringD1Ev" "_ZN3sce4Json6StringD2Ev",
        assign_string "_ZN3sce4Json6StringaSERKS1_",
        clear_string "_ZN3sce4Json6String5clearEv";
    ARRAY:
        new_array "_ZN3sce4Json5ArrayC1Ev" "_ZN3sce4Json5ArrayC2Ev",
        copy_array "_ZN3sce4Json5ArrayC1ERKS1_" "_ZN3sce4Json5ArrayC2ERKS1_",
        delete_array "_ZN3sce4Json5ArrayD1Ev" "_ZN3sce4Json5ArrayD2Ev",
        assign_array "_ZN3sce4Json5ArrayaSERKS1_",
        clear_array "_ZN3sce4Json5Array5clearEv";
    OBJECT:
        new_object "_ZN3sce4Json6ObjectC1Ev" "_ZN3sce4Json6ObjectC2Ev",
        copy_object "_ZN3sce4Json6ObjectC1ERKS1_" "_ZN3sce4Json6ObjectC2ERKS1_",
        delete_object "_ZN3sce4Json6ObjectD1Ev" "_ZN3sce4Json6ObjectD2Ev",
        assign_object "_ZN3sce4Json6ObjectaSERKS1_",
        clear_object "_ZN3sce4Json6Object5clearEv";
}

#[export(name = "_ZN3sce4Json6StringC1EPKc", also = "_ZN3sce4Json6StringC2EPKc")]
fn new_string_of(this: This, text: Str) -> Member {
    construct(this, |_| bytes(text).map(Tree::String))
}

#[export(name = "_ZNK3sce4Json6String5c_strEv")]
fn c_str(this: This) -> Member<Ptr<u8>> {
    Store::with(|store| Ok(store.get(this.read()?).text.map_or(nothing(), |(start, _)| start)))
}

#[export(
    name = "_ZNK3sce4Json6String6lengthEv",
    also = "_ZNK3sce4Json6String4sizeEv",
    also = "_ZNK3sce4Json5Array4sizeEv",
    also = "_ZNK3sce4Json6Object4sizeEv"
)]
fn size(this: This) -> Member<u64> {
    Store::with(|store| {
        let contents = store.get(this.read()?);
        Ok(contents.text.map_or(contents.values.len() as u64, |(_, length)| length))
    })
}

#[export(
    name = "_ZNK3sce4Json6String5emptyEv",
    also = "_ZNK3sce4Json5Array5emptyEv",
    also = "_ZNK3sce4Json6Object5emptyEv"
)]
fn is_empty(this: This) -> Member<bool> {
    Ok(size(this)? == 0)
}

#[export(name = "_ZN3sce4Json6String6appendEPKc", also = "_ZN3sce4Json6StringpLEPKc")]
fn append(this: This, text: Str) -> Member<This> {
    Store::with(|store| store.replace(this, &Tree::String([store.text(this.read()?)?, bytes(text)?].concat())))
        .map(|()| this)
}

#[export(name = "_ZNK3sce4Json6StringeqEPKc")]
fn equals(this: This, text: Str) -> Member<bool> {
    Store::with(|store| Ok(store.text(this.read()?)? == bytes(text)?))
}

#[export(name = "_ZN3sce4Json5Array9push_backERKNS0_5ValueE")]
fn push_back(this: This, value: Ptr<Value>) -> Member {
    Store::with(|store| store.push(this.read()?, None, &store.load(value)?).map(drop))
}

#[export(name = "_ZNK3sce4Json5Array5frontEv")]
fn front(this: This) -> Member<Ptr<Value>> {
    Store::with(|store| Ok(store.get(this.read()?).values.first().copied().unwrap_or(nothing())))
}

#[export(name = "_ZNK3sce4Json5Array4backEv")]
fn back(this: This) -> Member<Ptr<Value>> {
    Store::with(|store| Ok(store.get(this.read()?).values.last().copied().unwrap_or(nothing())))
}

/// Adds the member, as null, if the object lacks it.
#[export(name = "_ZN3sce4Json6ObjectixERKNS0_6StringE")]
fn member(this: This, key: This) -> Member<Ptr<Value>> {
    Store::with(|store| {
        let (object, key) = (this.read()?, store.text(key.read()?)?);
        store.member(object, &key).map_or_else(|| store.push(object, Some(&key), &Tree::Null), Ok)
    })
}
