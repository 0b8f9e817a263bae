//! What the standard library does not offer on every host.

cfg_select! {
    windows => {
        mod windows;
        pub use windows::*;
    }
    target_os = "linux" => {
        mod linux;
        mod unix;
        pub use {linux::*, unix::*};
    }
    _ => {
        mod unix;
        mod unsupported;
        pub use {unix::*, unsupported::*};
    }
}
