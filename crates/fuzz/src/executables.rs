//! ELF, SELF and `param.json`.

use setebos_elf::pack::{Options, pack};
use setebos_elf::{Module, Param};

pub fn executable(bytes: &[u8]) -> bool {
    let param = Param::parse(bytes).inspect(|param| assert!(Param::parse(param.to_json().as_bytes()).is_ok()));
    let module = Module::parse(bytes).inspect(|module| {
        // A loader trusts all of this.
        assert!(module.segments.iter().all(|segment| segment.end() <= module.end()));
        for relocation in module.relocations() {
            assert!(module.segments.iter().any(|segment| segment.contains(relocation.target, 1)));
        }
        assert!(module.imports().chain(module.exports()).count() <= module.symbols.len());
    });
    param.is_ok() | module.is_ok() | pack(bytes, &Options::default()).is_ok()
}
