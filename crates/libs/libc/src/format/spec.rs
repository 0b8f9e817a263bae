//! The syntax of `printf`'s formats.

/// The size of an integer or the kind of a float, as `printf` and `scanf` spell it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Length {
    Char,
    Short,
    #[default]
    Int,
    Long,
    LongDouble,
}

impl Length {
    pub fn take(text: &mut &[u8]) -> Self {
        let (length, letters) = match text {
            [b'h', b'h', ..] => (Self::Char, 2),
            [b'h', ..] => (Self::Short, 1),
            [b'l', b'l', ..] => (Self::Long, 2),
            [b'l' | b'j' | b'z' | b't' | b'q', ..] => (Self::Long, 1),
            [b'L', ..] => (Self::LongDouble, 1),
            _ => (Self::Int, 0),
        };
        *text = &text[letters..];
        length
    }

    /// The size of an integer of this length.
    pub fn bytes(self) -> usize {
        match self {
            Self::Char => 1,
            Self::Short => 2,
            Self::Int => 4,
            Self::Long | Self::LongDouble => 8,
        }
    }
}

/// Which argument: one by number, from 0, or else the next.
pub type Position = Option<usize>;

/// A width or a precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    Given(usize),
    Argument(Position),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags {
    pub left: bool,
    pub plus: bool,
    pub space: bool,
    pub alternate: bool,
    pub zero: bool,
}

/// One conversion.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spec {
    pub position: Position,
    pub flags: Flags,
    pub width: Option<Count>,
    pub precision: Option<Count>,
    pub length: Length,
    pub conversion: u8,
}

pub enum Piece<'a> {
    Text(&'a [u8]),
    Conversion(Spec),
}

pub fn pieces(mut format: &[u8]) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        if take(&mut format, b'%') {
            return Spec::take(&mut format).map(Piece::Conversion);
        }
        let length = format.iter().position(|&byte| byte == b'%').unwrap_or(format.len());
        format.split_off(..length).filter(|text| !text.is_empty()).map(Piece::Text)
    })
}

pub fn take(text: &mut &[u8], byte: u8) -> bool {
    text.first() == Some(&byte) && text.split_off_first().is_some()
}

/// Takes digits. A number too large for an `int` becomes the first that is.
pub fn take_number(text: &mut &[u8]) -> Option<usize> {
    let digits = text.split_off(..text.iter().take_while(|byte| byte.is_ascii_digit()).count())?;
    let number = digits.iter().fold(0, |number, digit| (number * 10 + usize::from(digit - b'0')).min(1 << 31));
    (!digits.is_empty()).then_some(number)
}

fn take_position(text: &mut &[u8]) -> Position {
    let mut rest = *text;
    let position = take_number(&mut rest).filter(|_| take(&mut rest, b'$'))?.checked_sub(1)?;
    *text = rest;
    Some(position)
}

fn take_count(text: &mut &[u8]) -> Option<Count> {
    if take(text, b'*') { Some(Count::Argument(take_position(text))) } else { take_number(text).map(Count::Given) }
}

impl Spec {
    fn take(text: &mut &[u8]) -> Option<Self> {
        let position = take_position(text);
        let mut flags = Flags::default();
        loop {
            match text.first()? {
                b'-' => flags.left = true,
                b'+' => flags.plus = true,
                b' ' => flags.space = true,
                b'#' => flags.alternate = true,
                b'0' => flags.zero = true,
                // The C locale does not group digits.
                b'\'' => {}
                _ => break,
            }
            text.split_off_first();
        }
        let width = take_count(text);
        let precision = take(text, b'.').then(|| take_count(text).unwrap_or(Count::Given(0)));
        let length = Length::take(text);
        let (length, conversion) = match *text.split_off_first()? {
            old @ (b'C' | b'D' | b'O' | b'S' | b'U') => (Length::Long, old.to_ascii_lowercase()),
            conversion => (length, conversion),
        };
        Some(Self { position, flags, width, precision, length, conversion })
    }
}
