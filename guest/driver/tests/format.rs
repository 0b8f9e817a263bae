//! What clang and lld make, packed in every form, reads back whole; damaged, it is refused.

use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use setebos_abi::Nid;
use setebos_elf::{Binding, Error, Kind, Module, RelocationKind, SymbolKind};
use setebos_guest::{Build, Container, Layout, SelfMagic, root, tool};

struct Form {
    layout: Layout,
    container: Container,
    title: Vec<u8>,
    library: Vec<u8>,
}

static FORMS: LazyLock<Vec<Form>> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let containers = [Container::Elf, Container::SelfFile(SelfMagic::Orbis), Container::SelfFile(SelfMagic::Prospero)];
    let form = |layout, container| {
        let build = |build: Build, source| {
            let source = root().join("tests/format").join(source);
            build.source(source).layout(layout).container(container).build(&folder).unwrap()
        };
        let library = build(Build::prx("libShared"), "library.c");
        let title = build(Build::title("format").link(&library), "title.c");
        Form { layout, container, title: fs::read(title).unwrap(), library: fs::read(library).unwrap() }
    };
    [Layout::Mapped, Layout::DynlibData].into_iter().flat_map(|layout| containers.map(|it| form(layout, it))).collect()
});

#[test]
fn every_form_reads_back() {
    for form in &*FORMS {
        let (title, library) = (Module::parse(&form.title).unwrap(), Module::parse(&form.library).unwrap());
        assert_eq!((title.kind, title.layout, title.container), (Kind::Executable, form.layout, form.container));
        assert_eq!((library.kind, library.name.unwrap().name), (Kind::Library, "libShared"));
        assert_eq!(title.segments[0].access.to_string(), "--x");
        assert!(title.process_param.is_some() && title.eh_frame_hdr.is_some() && title.init_array.is_none());
        assert!(library.module_param.is_some() && library.init.is_some() && library.fini.is_some());
        assert_eq!(library.tls.map(|tls| (tls.data_size, tls.size)), Some((4, 8)));
        assert!(title.needed_files.contains(&"libShared.prx"));

        let import = |nid| *title.imports().find(|symbol| symbol.nid == nid).unwrap();
        let origin = |nid| (import(nid).library.unwrap(), import(nid).module.unwrap());
        assert_eq!(origin(Nid::of("printf")), ("libSceLibcInternal", "libSceLibcInternal"));
        assert_eq!(origin(Nid::of("pthread_self")), ("libScePosix", "libkernel"));
        assert_eq!(origin(Nid::of("shared_number")), ("libShared", "libShared"));
        assert_eq!(origin("23LRUSvYu1M".parse().unwrap()), ("libSceAgc", "libSceAgc"));
        assert_eq!(import(Nid::of("nobody_provides")).binding, Binding::Weak);
        assert_eq!(import(Nid::of("shared_number")).kind, SymbolKind::Object);

        let export = |name| library.exports().find(|symbol| symbol.nid == Nid::of(name)).unwrap().kind;
        let kinds = ["shared_function", "shared_number", "shared_per_thread"].map(export);
        assert_eq!(kinds, [SymbolKind::Function, SymbolKind::Object, SymbolKind::Tls]);
        assert_eq!(library.exports().count(), 3);

        use RelocationKind::*;
        for kind in [Relative, Absolute, GlobalData, JumpSlot, TlsModule, TlsOffset, ThreadOffset] {
            assert!(title.relocations().chain(library.relocations()).any(|found| found.kind == kind), "{kind:?}");
        }
    }
}

#[test]
fn llvm_reads_the_same_relocations() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, &FORMS[0].title).unwrap();
    let mut readelf: Command = tool::llvm("llvm-readelf", "SETEBOS_READELF", "llvm-19").unwrap();
    let listing = String::from_utf8(tool::run(readelf.arg("--dyn-relocations").arg(file.path())).unwrap()).unwrap();
    let title = Module::parse(&FORMS[0].title).unwrap();
    assert_eq!(listing.matches("R_X86_64_").count(), title.relocations().count());
    for relocation in title.relocations() {
        let line = listing.lines().find(|line| line.starts_with(&format!("{:016x}", relocation.target.0))).unwrap();
        assert!(line.contains(relocation.symbol.map_or("RELATIVE", |index| title.symbols[index].name)), "{line}");
    }
}

#[test]
fn refusals_say_which_it_is() {
    let refusal = |file: &[u8]| Module::parse(file).err().unwrap();
    assert_eq!(refusal(b""), Error::Empty);
    assert_eq!(refusal(b"#!/bin/sh\n"), Error::NotExecutable);
    assert_eq!(refusal(b"\x7fCNT...."), Error::Package);
    for form in &*FORMS {
        for length in (4..form.title.len()).step_by(97) {
            assert!(matches!(refusal(&form.title[..length]), Error::Truncated { .. }), "{length}");
        }
    }
    let changed = |form: &Form, offset: usize, change: fn(u8) -> u8| {
        let mut file = form.title.clone();
        file[offset] = change(file[offset]);
        refusal(&file)
    };
    assert_eq!(changed(&FORMS[1], 32, |flags| flags | 2), Error::Encrypted);
    assert_eq!(changed(&FORMS[1], 32, |flags| flags | 8), Error::Compressed);
    assert_eq!(changed(&FORMS[0], 18, |_| 183), Error::WrongMachine);
    assert_eq!(changed(&FORMS[0], 17, |_| 0), Error::OrdinaryElf(0x10));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    /// The headers start the file and the link tables end it.
    #[test]
    fn damage_is_refused_or_harmless(form in 0..6_usize, changes in prop::collection::vec((-1500..700_isize, any::<u8>()), 1..8)) {
        let mut file = FORMS[form].title.clone();
        let length = file.len() as isize;
        for (offset, byte) in changes {
            file[offset.rem_euclid(length) as usize] = byte;
        }
        if let Ok(module) = Module::parse(&file) {
            for relocation in module.relocations() {
                prop_assert!(module.segments.iter().any(|segment| segment.contains(relocation.target, 8)));
                prop_assert!(relocation.symbol.is_none_or(|index| index < module.symbols.len()));
            }
        }
    }
}
