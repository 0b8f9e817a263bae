//! The families of `printf` and `scanf`.

use setebos_abi::{Errno, Ptr, Str, VaList, VarArgs, export};

use super::file::{File, Standard};
use crate::error::CResult;
use crate::format::{Sink, print};
use crate::scan::scan;
use crate::string::wide::{self, Wide};
use crate::{LIBRARY, heap};

/// Declares a function that takes `...` together with its twin that takes a `va_list`.
macro_rules! variadic {
    ($(fn $name:ident, $twin:ident($($parameter:ident: $type:ident $(<$inner:ty>)?),*; $rest:ident) $body:block)*) => {$(
        #[export]
        fn $name($($parameter: $type $(<$inner>)?,)* $rest: VarArgs) -> CResult<i32> $body

        #[export]
        fn $twin($($parameter: $type $(<$inner>)?,)* list: Ptr<VaList>) -> CResult<i32> {
            $name($($parameter,)* VarArgs::from_list(list)?)
        }
    )*};
}

/// A guest's buffer. What does not fit is dropped.
struct Buffer {
    next: Ptr<u8>,
    room: u64,
}

impl Sink for Buffer {
    fn put(&mut self, text: &[u8]) -> CResult {
        let count = self.room.min(text.len() as u64);
        self.next.write_slice(&text[..count as usize])?;
        (self.next, self.room) = (self.next.at(count), self.room - count);
        Ok(())
    }
}

variadic! {
    fn fprintf, vfprintf(file: File, format: Str; arguments) {
        file.with(|stream| -> CResult<i32> {
            let length = print(stream, format.bytes()?, arguments)?;
            stream.end_write()?;
            Ok(length)
        })
    }

    fn printf, vprintf(format: Str; arguments) {
        fprintf(Standard::Output.file()?, format, arguments)
    }

    fn snprintf, vsnprintf(out: Ptr<u8>, size: u64, format: Str; arguments) {
        let mut buffer = Buffer { next: out, room: size.saturating_sub(1) };
        let length = print(&mut buffer, format.bytes()?, arguments);
        if size > 0 {
            buffer.next.write(0)?;
        }
        length
    }

    fn sprintf, vsprintf(out: Ptr<u8>, format: Str; arguments) {
        snprintf(out, u64::MAX, format, arguments)
    }

    fn snprintf_s, vsnprintf_s(out: Ptr<u8>, size: u64, format: Str; arguments) {
        if format.is_null() { Err(Errno::EINVAL.into()) } else { snprintf(out, size, format, arguments) }
    }

    fn sprintf_s, vsprintf_s(out: Ptr<u8>, size: u64, format: Str; arguments) {
        let length = snprintf_s(out, size, format, arguments)?;
        if (length as u64) < size {
            return Ok(length);
        }
        out.write_text(b"", size)?;
        Err(Errno::ERANGE.into())
    }

    fn asprintf, vasprintf(out: Ptr<Str>, format: Str; arguments) {
        let mut text = Vec::new();
        let length = print(&mut text, format.bytes()?, arguments)?;
        out.write(heap::front::text(&text)?)?;
        Ok(length)
    }

    fn swprintf, vswprintf(out: Wide, size: u64, format: Wide; arguments) {
        let mut text = Vec::new();
        print(&mut text, &wide::narrow(wide::units(format), usize::MAX)?, arguments)?;
        let units = wide::widen(&text)?;
        let kept = size.checked_sub(1).ok_or(Errno::EOVERFLOW)?.min(units.len() as u64);
        out.write_slice(&units[..kept as usize])?;
        out.at(kept).write(0)?;
        if kept == units.len() as u64 { Ok(kept as i32) } else { Err(Errno::EOVERFLOW.into()) }
    }

    fn fscanf, vfscanf(file: File, format: Str; arguments) {
        file.with(|stream| scan(stream, format.bytes()?, arguments))
    }

    fn scanf, vscanf(format: Str; arguments) {
        fscanf(Standard::Input.file()?, format, arguments)
    }

    fn sscanf, vsscanf(text: Str, format: Str; arguments) {
        scan(&mut { text.0 }, format.bytes()?, arguments)
    }
}
