//! `debugPrintfEXT`. Each conversion prints its argument by its type, or in hexadecimal.

use super::{Invocation, Machine};
use crate::program::Print;
use crate::{Number, limits};

impl Machine<'_> {
    pub(super) fn print(&mut self, print: &Print, it: &Invocation) {
        if self.report.printed.len() >= limits::LISTED {
            return self.warn("there are more printed lines than are listed");
        }
        let (mut line, mut arguments, mut letters) = (String::new(), print.arguments.iter(), print.format.chars());
        while let Some(letter) = letters.next() {
            let conversion = (letter == '%').then(|| letters.find(|letter| "%diouxXaAeEfFgGp".contains(*letter)));
            match conversion.flatten() {
                None | Some('%') => line.push(letter),
                Some(conversion) => {
                    let components = arguments.next().into_iter().flatten().map(|&(reg, scalar)| match conversion {
                        'x' | 'X' | 'p' => format!("{:x}", it[reg]),
                        _ => Number::new(scalar, it[reg]).to_string(),
                    });
                    line += &components.collect::<Vec<_>>().join(", ");
                }
            }
        }
        self.held += line.len() as u64;
        self.report.printed.push(line);
    }
}
