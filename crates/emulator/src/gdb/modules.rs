//! The title's modules, as GDB asks for them.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use gdbstub::target::TargetResult;
use gdbstub::target::ext::libraries::LibrariesSvr4;
use gdbstub::target::ext::monitor_cmd::{ConsoleOutput, MonitorCmd, outputln};
use gdbstub::target::ext::section_offsets::{Offsets, SectionOffsets};
use setebos_kernel::linker::{LoadedModule, ModuleHandle};

use super::target::Guest;

/// Copies as much of `text`, from `offset`, as fits. Returns how much that is.
pub fn copy_part(text: &str, offset: u64, buffer: &mut [u8]) -> usize {
    let rest = text.as_bytes().get(offset as usize..).unwrap_or_default();
    let length = rest.len().min(buffer.len());
    buffer[..length].copy_from_slice(&rest[..length]);
    length
}

fn escape(path: &Path) -> String {
    let special = |it: char| it.is_control() || "<>&\"'".contains(it);
    path.to_string_lossy().chars().map(|it| if special(it) { format!("&#{};", it as u32) } else { it.into() }).collect()
}

impl Guest {
    /// The ELF with symbols that the build driver keeps in a title's folder, or else the module itself.
    fn symbol_file(&self, module: &LoadedModule) -> PathBuf {
        let file = self.process.files().host_path(&module.path.to_bytes()).unwrap_or_else(|_| (*module.name).into());
        let name = file.file_stem().unwrap_or_default();
        let kept = |folder: &Path| folder.join(".build").join(name).join(name).with_added_extension("elf");
        file.ancestors().skip(1).take(2).map(kept).find(|it| it.is_file()).unwrap_or(file)
    }
}

impl LibrariesSvr4 for Guest {
    fn get_libraries_svr4(&self, offset: u64, length: usize, buffer: &mut [u8]) -> TargetResult<usize, Self> {
        let mut list = String::from(r#"<library-list-svr4 version="1.0">"#);
        for module in self.process.linker().modules().iter().filter(|it| it.handle != ModuleHandle::EXECUTABLE) {
            let (file, id, base) = (self.symbol_file(module), module.handle.0, module.base.0);
            let dynamic = std::fs::read(&file).ok().and_then(|elf| setebos_elf::pack::dynamic_address(&elf));
            let (name, dynamic) = (escape(&file), base.wrapping_add(dynamic.unwrap_or(0)));
            let _ = write!(
                list,
                r#"<library name="{name}" lm="{id:#x}" l_addr="{base:#x}" l_ld="{dynamic:#x}" lmid="0x0"/>"#
            );
        }
        let length = length.min(buffer.len());
        Ok(copy_part(&(list + "</library-list-svr4>"), offset, &mut buffer[..length]))
    }
}

impl SectionOffsets for Guest {
    fn get_section_offsets(&mut self) -> Result<Offsets<u64>, Self::Error> {
        let base = self.process.linker().executable().ok_or("no executable is loaded")?.base.0;
        Ok(Offsets::Sections { text: base, data: base, bss: None })
    }
}

impl MonitorCmd for Guest {
    fn handle_monitor_cmd(&mut self, command: &[u8], mut out: ConsoleOutput<'_>) -> Result<(), Self::Error> {
        match command {
            b"modules" => {
                for module in self.process.linker().modules() {
                    outputln!(out, "{}..{} {}", module.range.start, module.range.end, module.path);
                }
            }
            b"calls" => outputln!(out, "{}", self.process.thread_report().trim_end()),
            _ => {
                outputln!(out, "monitor modules: where each module is\nmonitor calls: each thread's last system calls")
            }
        }
        Ok(())
    }
}
