//! What `printf` and its relatives print.

pub mod float;
pub mod spec;

use setebos_abi::{Errno, GuestAddr, LongDouble, Ptr, Str, VarArgs};

use self::float::{Float, Magnitude};
use self::spec::{Count, Flags, Length, Piece, Position, Spec};
use crate::error::{CResult, Checked};
use crate::string::wide;

/// The highest number that an argument may have, as in `%4096$d`.
const MAX_POSITION: usize = 4096;

/// Where formatted text goes.
pub trait Sink {
    fn put(&mut self, text: &[u8]) -> CResult;
}

impl Sink for Vec<u8> {
    fn put(&mut self, text: &[u8]) -> CResult {
        self.try_reserve(text.len()).map_err(|_| Errno::ENOMEM)?;
        self.extend_from_slice(text);
        Ok(())
    }
}

/// Returns the length of the text.
pub fn print(sink: &mut dyn Sink, format: &[u8], arguments: VarArgs) -> CResult<i32> {
    let mut printer = Printer { sink, length: 0, arguments: Arguments::new(format, arguments)? };
    for piece in spec::pieces(format) {
        match piece {
            Piece::Text(text) => printer.put(text)?,
            Piece::Conversion(spec) => printer.convert(spec)?,
        }
    }
    Ok(printer.length as i32)
}

/// How an argument is passed.
#[derive(Clone, Copy)]
enum Class {
    Integer,
    Double,
    Extended,
}

impl Class {
    fn of(spec: &Spec) -> Self {
        match spec.conversion.to_ascii_lowercase() {
            b'a' | b'e' | b'f' | b'g' if spec.length == Length::LongDouble => Self::Extended,
            b'a' | b'e' | b'f' | b'g' => Self::Double,
            _ => Self::Integer,
        }
    }
}

struct Arguments {
    next: VarArgs,
    /// For a format that numbers its arguments: the list as it stands before each.
    numbered: Vec<VarArgs>,
}

impl Arguments {
    fn new(format: &[u8], next: VarArgs) -> CResult<Self> {
        let mut classes = Vec::new();
        let mut note = |position: Position, class| match position {
            Some(MAX_POSITION..) => Err(Errno::EINVAL),
            Some(position) => {
                classes.resize(classes.len().max(position + 1), Class::Integer);
                classes[position] = class;
                Ok(())
            }
            None => Ok(()),
        };
        for piece in spec::pieces(if format.contains(&b'$') { format } else { &[] }) {
            let Piece::Conversion(spec) = piece else { continue };
            note(spec.position, Class::of(&spec))?;
            for count in [spec.width, spec.precision] {
                if let Some(Count::Argument(position)) = count {
                    note(position, Class::Integer)?;
                }
            }
        }
        let mut numbered = Vec::new();
        for class in classes {
            let mut list = numbered.pop().unwrap_or_else(|| next.clone());
            numbered.push(list.clone());
            match class {
                Class::Integer => drop(list.arg::<u64>()?),
                Class::Double => drop(list.arg::<f64>()?),
                Class::Extended => drop(list.arg::<LongDouble>()?),
            }
            numbered.push(list);
        }
        Ok(Self { next, numbered })
    }

    fn take<T: setebos_abi::Argument>(&mut self, position: Position) -> Checked<T> {
        if let Some(list) = position.and_then(|position| self.numbered.get(position)) {
            self.next = list.clone();
        }
        self.next.arg()
    }

    fn count(&mut self, count: Option<Count>) -> Checked<Option<i64>> {
        match count {
            Some(Count::Given(count)) => Ok(Some(count as i64)),
            Some(Count::Argument(position)) => Ok(Some(self.take::<i32>(position)?.into())),
            None => Ok(None),
        }
    }
}

/// A conversion's text. Any padding with zeros goes after the prefix.
#[derive(Default)]
struct Field<'a> {
    prefix: [&'a [u8]; 2],
    leading_zeros: usize,
    body: &'a [u8],
    trailing_zeros: usize,
    suffix: &'a [u8],
}

/// How a field is laid out.
#[derive(Clone, Copy)]
struct Shape {
    flags: Flags,
    width: usize,
    precision: Option<usize>,
}

impl Shape {
    fn sign(&self, negative: bool) -> &'static [u8] {
        match self.flags {
            _ if negative => b"-",
            Flags { plus: true, .. } => b"+",
            Flags { space: true, .. } => b" ",
            _ => b"",
        }
    }
}

struct Printer<'a> {
    sink: &'a mut dyn Sink,
    length: usize,
    arguments: Arguments,
}

impl Printer<'_> {
    fn put(&mut self, text: &[u8]) -> CResult {
        self.length += text.len();
        match text {
            _ if self.length > i32::MAX as usize => Err(Errno::EOVERFLOW.into()),
            [] => Ok(()),
            _ => self.sink.put(text),
        }
    }

    fn repeat(&mut self, filler: &[u8; 256], count: usize) -> CResult {
        (0..count).step_by(filler.len()).try_for_each(|done| self.put(&filler[..filler.len().min(count - done)]))
    }

    fn field(&mut self, shape: Shape, field: Field) -> CResult {
        let text: usize = [field.prefix[0], field.prefix[1], field.body, field.suffix].iter().map(|it| it.len()).sum();
        let filled = text + field.leading_zeros + field.trailing_zeros;
        // Otherwise gigabytes of padding would come before the failure.
        if self.length + filled.max(shape.width) > i32::MAX as usize {
            return Err(Errno::EOVERFLOW.into());
        }
        let padding = shape.width.saturating_sub(filled);
        let (before, zeros, after) = match shape.flags {
            Flags { left: true, .. } => (0, 0, padding),
            Flags { zero: true, .. } => (0, padding, 0),
            _ => (padding, 0, 0),
        };
        self.repeat(&[b' '; _], before)?;
        field.prefix.iter().try_for_each(|part| self.put(part))?;
        self.repeat(&[b'0'; _], zeros + field.leading_zeros)?;
        self.put(field.body)?;
        self.repeat(&[b'0'; _], field.trailing_zeros)?;
        self.put(field.suffix)?;
        self.repeat(&[b' '; _], after)
    }

    fn text(&mut self, shape: Shape, body: &[u8]) -> CResult {
        self.field(shape, Field { body, ..Field::default() })
    }

    fn convert(&mut self, spec: Spec) -> CResult {
        let width = self.arguments.count(spec.width)?.unwrap_or(0);
        let precision = self.arguments.count(spec.precision)?.and_then(|precision| precision.try_into().ok());
        let flags = Flags { left: spec.flags.left || width < 0, ..spec.flags };
        let shape = Shape { flags, width: width.unsigned_abs() as usize, precision };
        let (arguments, position) = (&mut self.arguments, spec.position);
        let limit = precision.unwrap_or(usize::MAX);

        match (spec.conversion, Class::of(&spec)) {
            (_, Class::Double) => {
                let value = arguments.take::<f64>(position)?;
                self.float(shape, spec.conversion, value.into())
            }
            (_, Class::Extended) => {
                let value = arguments.take::<LongDouble>(position)?;
                self.float(shape, spec.conversion, value.into())
            }
            (b'd' | b'i' | b'o' | b'p' | b'u' | b'x' | b'X', _) => {
                let word = arguments.take(position)?;
                self.integer(shape, spec, word)
            }
            (b'c', _) if spec.length == Length::Long => {
                let text = wide::narrow([arguments.take::<u16>(position)?].into_iter().map(Ok), usize::MAX)?;
                self.text(shape, &text)
            }
            (b'c', _) => {
                let byte = arguments.take(position)?;
                self.text(shape, &[byte])
            }
            (b's', _) => match arguments.take::<GuestAddr>(position)? {
                GuestAddr::NULL => self.text(shape, &b"(null)"[..limit.min(6)]),
                text if spec.length == Length::Long => {
                    self.text(shape, &wide::narrow(wide::units(Ptr::new(text)), limit)?)
                }
                text if precision.is_some() => self.text(shape, Str::new(text).prefix(limit as u64)?),
                text => self.text(shape, Str::new(text).bytes()?),
            },
            (b'n', _) => Ok(arguments
                .take::<Ptr<u8>>(position)?
                .write_slice(&self.length.to_le_bytes()[..spec.length.bytes()])?),
            // `%%`, and what FreeBSD does with a letter that it does not know.
            (other, _) => self.text(shape, &[other]),
        }
    }

    fn integer(&mut self, mut shape: Shape, spec: Spec, word: u64) -> CResult {
        let unused = if spec.conversion == b'p' { 0 } else { 64 - 8 * spec.length.bytes() };
        let (signed, unsigned) = ((word << unused) as i64 >> unused, word << unused >> unused);
        let marked = shape.flags.alternate && unsigned != 0;
        let mut buffer = [0; 22];
        let (prefix, body): (&[u8], _) = match spec.conversion {
            b'd' | b'i' => (shape.sign(signed < 0), digits::<10>(&mut buffer, signed.unsigned_abs())),
            b'u' => (b"", digits::<10>(&mut buffer, unsigned)),
            b'o' => (b"", digits::<8>(&mut buffer, unsigned)),
            b'X' => (if marked { b"0X" } else { b"" }, digits::<16>(&mut buffer, unsigned)),
            other => (if marked || other == b'p' { b"0x" } else { b"" }, digits::<16>(&mut buffer, unsigned)),
        };
        if spec.conversion == b'X' {
            body.make_ascii_uppercase();
        }
        let octal_mark = usize::from(spec.conversion == b'o' && shape.flags.alternate);
        let leading_zeros = shape.precision.unwrap_or(1).saturating_sub(body.len()).max(octal_mark);
        shape.flags.zero &= shape.precision.is_none();
        self.field(shape, Field { prefix: [prefix, b""], leading_zeros, body, ..Field::default() })
    }

    fn float(&mut self, mut shape: Shape, conversion: u8, value: Float) -> CResult {
        let word = |word: &[u8]| float::Text { head: word.into(), ..float::Text::default() };
        let mut text = match value.magnitude {
            Magnitude::Finite(bits, power) => {
                float::text(bits, power, conversion.to_ascii_lowercase(), shape.precision, shape.flags.alternate)
            }
            Magnitude::Infinite => word(b"inf"),
            Magnitude::NotANumber => word(b"nan"),
        };
        if conversion.is_ascii_uppercase() {
            text.head.make_ascii_uppercase();
            text.tail.make_ascii_uppercase();
        }
        let finite = matches!(value.magnitude, Magnitude::Finite(..));
        shape.flags.zero &= finite;
        let base: &[u8] = match conversion {
            b'a' if finite => b"0x",
            b'A' if finite => b"0X",
            _ => b"",
        };
        let prefix = [shape.sign(value.negative), base];
        self.field(
            shape,
            Field { prefix, leading_zeros: 0, body: &text.head, trailing_zeros: text.zeros, suffix: &text.tail },
        )
    }
}

/// Zero has no digits.
fn digits<const BASE: u64>(buffer: &mut [u8; 22], mut value: u64) -> &mut [u8] {
    let mut start = buffer.len();
    while value != 0 {
        start -= 1;
        (buffer[start], value) = (b"0123456789abcdef"[(value % BASE) as usize], value / BASE);
    }
    &mut buffer[start..]
}
