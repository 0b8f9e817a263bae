//! Flags for Windows's linkers, which every program that runs a title needs. The package `setebos` uses this file too.

fn main() {
    println!("cargo::rerun-if-changed=Cargo.toml");
    let target = |key: &str| std::env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    // The usual base is among the guest's addresses, and Wine keeps to it. GNU's linker would also drop the table of
    // system functions, to whose rows nothing refers.
    let flags: &[&str] = match (&*target("OS"), &*target("ENV")) {
        ("windows", "msvc") => &["/BASE:0x7ff600000000"],
        ("windows", _) => &["-Wl,--image-base,0x7ff600000000", "-Wl,--no-gc-sections"],
        _ => &[],
    };
    flags.iter().for_each(|flag| println!("cargo::rustc-link-arg={flag}"));
}
