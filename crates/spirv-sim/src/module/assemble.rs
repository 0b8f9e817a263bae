//! Assembles the text that `spirv-dis` prints.

use rspirv::grammar::{self, INSTRUCTION_TABLE, OperandKind};
use rspirv::spirv::{MAGIC_NUMBER, Op};
use rustc_hash::FxHashMap;

use super::{Grammar, Id, Module, has, literal};
use crate::error::Result;
use crate::table::Table;
use crate::{Error, Fault, Site};

const VERSION: u32 = 0x1_0600;
/// A larger number after `%` is only a name.
const MAX_NUMBERED_ID: u32 = 1 << 30;

#[derive(Clone, Copy)]
struct Token<'t> {
    /// A string keeps its first quotation mark.
    text: &'t str,
    line: u32,
}

#[derive(Clone, Copy)]
enum Number {
    Integer { bits: u8, signed: bool },
    Float(u8),
}

#[derive(Default)]
struct Assembler<'t> {
    module: Module,
    grammars: FxHashMap<&'static str, Grammar>,
    ids: FxHashMap<&'t str, u32>,
    last_id: u32,
    /// What kind of number each scalar type is, and each value of one.
    numbers: Table<u32, Number>,
    imports: FxHashMap<u32, &'t str>,
}

fn refuse(token: Token<'_>, word: usize, fault: Fault) -> Error {
    let text = token.text.chars().take(60).flat_map(char::escape_debug).collect();
    Error::at(Site { text, word: word as u32, line: Some(token.line) }, fault)
}

fn tokens(mut text: &str) -> Result<Vec<Token<'_>>, Error> {
    let (mut tokens, mut line) = (Vec::new(), 1);
    while let Some(first) = text.chars().next() {
        let length = match first {
            ';' => text.find('\n').unwrap_or(text.len()),
            '"' => {
                let mut escaped = true;
                let end = text.bytes().position(|byte| {
                    let plain = !std::mem::take(&mut escaped);
                    escaped = plain && byte == b'\\';
                    plain && byte == b'"'
                });
                let end =
                    end.ok_or_else(|| refuse(Token { text, line }, 0, Fault::malformed("a string has no end")))?;
                tokens.push(Token { text: &text[..end], line });
                end + 1
            }
            _ if first.is_whitespace() => first.len_utf8(),
            _ => {
                let end = text.find(|next: char| next.is_whitespace() || next == ';').unwrap_or(text.len());
                tokens.push(Token { text: &text[..end], line });
                end
            }
        };
        line += text[..length].matches('\n').count() as u32;
        text = &text[length..];
    }
    Ok(tokens)
}

fn numbered(token: &str) -> Option<u32> {
    token.strip_prefix('%')?.parse().ok().filter(|&number| number <= MAX_NUMBERED_ID)
}

fn is_opcode(text: &str) -> bool {
    text.strip_prefix("Op").is_some_and(|name| name.starts_with(|first: char| first.is_ascii_uppercase()))
}

pub(super) fn assemble(text: &str) -> Result<Module, Error> {
    let tokens = tokens(text)?;
    let mut assembler = Assembler {
        module: Module { words: vec![MAGIC_NUMBER, VERSION, 0, 0, 0], ..Module::default() },
        grammars: INSTRUCTION_TABLE.iter().map(|grammar| (grammar.opname, grammar)).collect(),
        last_id: tokens.iter().filter_map(|token| numbered(token.text)).max().unwrap_or(0),
        ..Assembler::default()
    };
    let mut rest = &tokens[..];
    while let Some(&first) = rest.first() {
        let assigns = |tokens: &[Token<'_>]| tokens.get(1).is_some_and(|token| token.text == "=");
        let (result, body) =
            if assigns(rest) && rest.len() > 2 { (Some(first.text), &rest[2..]) } else { (None, rest) };
        let end = (1..body.len()).find(|&at| is_opcode(body[at].text) || assigns(&body[at..])).unwrap_or(body.len());
        let start = assembler.module.words.len();
        assembler.instruction(result, body[0].text, &body[1..end]).map_err(|fault| refuse(body[0], start, fault))?;
        assembler.module.lines.push(first.line);
        rest = &body[end..];
    }
    assembler.module.words[3] = assembler.last_id + 1;
    Ok(assembler.module)
}

impl<'t> Assembler<'t> {
    fn id(&mut self, text: &'t str) -> Result<u32> {
        let name = text.strip_prefix('%').ok_or_else(|| Fault::malformed(format!("{text:.60?} is no id")))?;
        Ok(numbered(text).unwrap_or_else(|| {
            *self.ids.entry(name).or_insert_with(|| {
                self.last_id += 1;
                self.module.symbols.insert(Id(self.last_id), name.escape_debug().collect());
                self.last_id
            })
        }))
    }

    /// Finds an instruction by its name, with or without the vendor's suffix that it had before it became core.
    fn grammar(&self, name: &str) -> Option<Grammar> {
        let plain = ["KHR", "EXT", "GOOGLE"].into_iter().filter_map(|suffix| name.strip_suffix(suffix));
        let renamed = name.strip_suffix("NV").map(|name| format!("{name}KHR"));
        [name].into_iter().chain(plain).chain(renamed.as_deref()).find_map(|name| self.grammars.get(name).copied())
    }

    fn instruction(&mut self, result: Option<&'t str>, opcode: &str, operands: &[Token<'t>]) -> Result<()> {
        let grammar = opcode.strip_prefix("Op").and_then(|name| self.grammar(name));
        let grammar = grammar.ok_or_else(|| Fault::malformed("there is no such instruction"))?;
        if result.is_some() != has(grammar, OperandKind::IdResult) {
            return Err(Fault::malformed(if result.is_some() { "it has no result" } else { "it needs a result" }));
        }
        let mut kinds = grammar.operands.iter().map(|operand| operand.kind).filter(|&kind| literal::is_named(kind));
        let (mut words, mut parameter) = (Vec::new(), None);
        for &Token { text, .. } in operands {
            let unknown = || Fault::malformed(format!("{text:?} is not an operand that it takes"));
            let is_dimension = grammar.opcode == Op::TypeImage && words.len() == 1;
            if let Some(string) = text.strip_prefix('"') {
                words.extend(string_words(string));
            } else if text.starts_with('%') {
                words.push(self.id(text)?);
            } else if text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) && !is_dimension {
                words.extend(self.number(grammar.opcode, &words, text).ok_or_else(unknown)?);
            } else {
                let word = match (grammar.opcode, &words[..]) {
                    (Op::SpecConstantOp, [_]) => self.grammar(text).map(|grammar| grammar.opcode as u32),
                    (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, [_, set, ..]) => self.extended(*set, text),
                    _ => parameter.take().or_else(|| kinds.next()).and_then(|kind| literal::named(kind, text)),
                };
                words.push(word.ok_or_else(unknown)?);
                parameter = literal::parameter_of(text);
            }
        }
        if let Some(result) = result {
            let (id, typed) = (self.id(result)?, has(grammar, OperandKind::IdResultType) && !words.is_empty());
            let number = match (grammar.opcode, &words[..]) {
                (Op::TypeInt, &[bits @ 8..=64, sign]) => Some(Number::Integer { bits: bits as u8, signed: sign != 0 }),
                (Op::TypeFloat, &[bits @ (16 | 32 | 64), ..]) => Some(Number::Float(bits as u8)),
                _ => words.first().filter(|_| typed).and_then(|&ty| self.numbers.get(ty).copied()),
            };
            self.numbers.extend(number.map(|number| (id, number)));
            if let (Op::ExtInstImport, [name]) = (grammar.opcode, operands) {
                self.imports.insert(id, name.text.trim_start_matches('"'));
            }
            words.insert(typed.into(), id);
        }
        Fault::check_limit(words.len() as u64 + 1, u16::MAX.into(), "words in an instruction")?;
        self.module.words.push((words.len() as u32 + 1) << 16 | grammar.opcode as u32);
        self.module.words.extend(words);
        Ok(())
    }

    /// Debug information is never read and has many versions, so there a name that is not known becomes 0.
    fn extended(&self, set: u32, name: &str) -> Option<u32> {
        let set = self.imports.get(&set)?;
        let found = grammar::ext_inst_table(set).and_then(|table| table.iter().find(|it| it.opname == name));
        found.map(|instruction| instruction.opcode.into()).or(set.contains("DebugInfo").then_some(0))
    }

    /// The words of a literal. That of a constant or a case is as wide as its type.
    fn number(&self, op: Op, earlier: &[u32], text: &str) -> Option<Vec<u32>> {
        let number = match op {
            Op::Constant | Op::SpecConstant | Op::Switch => *self.numbers.get(*earlier.first()?)?,
            _ => Number::Integer { bits: 32, signed: false },
        };
        let (bits, value) = match number {
            Number::Float(bits) => (bits, literal::real(text, bits)?),
            Number::Integer { bits, signed: false } => (bits, literal::integer(text, bits)?),
            Number::Integer { bits, signed: true } => {
                (bits, crate::alu::signed(bits, literal::integer(text, bits)?) as u64)
            }
        };
        Some([value as u32, (value >> 32) as u32][..usize::from(bits).div_ceil(32)].to_vec())
    }
}

fn string_words(string: &str) -> Vec<u32> {
    let mut escaped = false;
    let unescaped = string.bytes().filter(|&byte| {
        escaped = !escaped && byte == b'\\';
        !escaped
    });
    let bytes: Vec<u8> = unescaped.chain([0; 4]).collect();
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}
