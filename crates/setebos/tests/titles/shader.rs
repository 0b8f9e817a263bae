//! `setebos shader`.

use std::ffi::OsStr;

use crate::harness::{Finished, command};

/// `s_cbranch_execz 2`, the `v_mov_b32 v1, 0x1234` that it skips, a store, and the end.
const CODE: [u32; 6] = [0xbf88_0002, 0x7e02_02ff, 0x1234, 0xe070_1000, 0x8000_0100, 0xbf81_0000];

fn shader(bytes: &[u8], arguments: &[&str]) -> Finished {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("código.bin");
    std::fs::write(&file, bytes).unwrap();
    let mut all: Vec<&dyn AsRef<OsStr>> = vec![&"shader", &arguments[0], &file];
    all.extend(arguments[1..].iter().map(|argument| argument as &dyn AsRef<OsStr>));
    command(&all)
}

fn code() -> Vec<u8> {
    CODE.map(u32::to_le_bytes).concat()
}

#[test]
fn disasm_prints_offsets_and_blocks() {
    let lines = "0x0: s_cbranch_execz 2\n0x4: v_mov_b32_e32 v1, 0x1234\n0xc: buffer_store_dword v1, v0, s[0:3], 0 offen\n0x14: s_endpgm\n";
    assert_eq!(shader(&code(), &["disasm"]).exits(0).stdout, lines);
    let graph = shader(&code(), &["disasm", "--cfg", "--wave", "64"]).exits(0).stdout;
    assert!(graph.starts_with("block0:\n0x0: s_cbranch_execz 2\n  -> block2, block1\nblock1:\n"), "{graph}");
}

#[test]
fn translate_writes_a_module_or_the_ir() {
    let folder = tempfile::tempdir().unwrap();
    let module = folder.path().join("out.spv");
    for stage in ["compute", "vertex", "fragment"] {
        shader(&code(), &["translate", "--stage", stage, "-o", module.to_str().unwrap()]).exits(0);
        assert_eq!(std::fs::read(&module).unwrap()[..4], 0x0723_0203_u32.to_le_bytes());
    }
    assert!(shader(&code(), &["translate", "--stage", "compute", "--emit", "ir"]).exits(0).stdout.contains("0x1234"));
}

#[test]
fn bad_code_is_refused_with_its_offset() {
    let junk = [&code()[..4], &[0xff; 4]].concat();
    shader(&junk, &["disasm"]).exits(2).says("at offset 0x4: unknown encoding in words [ffffffff]");
    shader(&junk[4..], &["translate", "--stage", "compute", "--emit", "ir"]).exits(2).says("at offset 0x0");
    shader(&code()[..8], &["disasm"]).exits(2).says("ends inside an instruction");
    shader(&code()[..7], &["disasm"]).exits(2).says("ends inside the dword at offset 0x4");
    shader(&[], &["disasm"]).exits(2).says("is empty");
}
