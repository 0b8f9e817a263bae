//! What depends on the host.

/// What the processor calls itself, or else its architecture.
pub fn processor_name() -> String {
    cfg_select! {
        target_arch = "x86_64" => {
            let leaves = (0x8000_0002..=0x8000_0004).map(std::arch::x86_64::__cpuid);
            let name = Vec::from_iter(leaves.flat_map(|it| [it.eax, it.ebx, it.ecx, it.edx]).flat_map(u32::to_le_bytes));
            String::from_utf8_lossy(&name).trim_matches(['\0', ' ']).to_owned()
        }
        _ => std::env::consts::ARCH.to_owned(),
    }
}
