//! One dialog, and what input does to it.

/// The keys with which a pad types. Below them is a row of [`COMMANDS`].
pub(crate) const KEYS: [&str; 4] = ["1234567890", "qwertyuiop", "asdfghjkl'", "zxcvbnm,.-"];
pub(crate) const SHIFTED_KEYS: [&str; 4] = ["!@#$%&*()?", "QWERTYUIOP", "ASDFGHJKL\"", "ZXCVBNM/:_"];
pub(crate) const COMMANDS: [&str; 5] = ["Shift", "Space", "Delete", "Cancel", "Done"];
const COLUMNS: usize = 10;

/// What a dialog says and asks.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Prompt {
    /// The message.
    pub text: String,
    /// What can be chosen. With no choices and no entry, only the title can close the dialog.
    pub choices: Vec<String>,
    /// The choice that is selected.
    pub focus: usize,
    /// A bar, filled to this percentage.
    pub progress: Option<u32>,
    /// Text to be typed, in place of choices.
    pub entry: Option<Entry>,
}

impl Prompt {
    /// A message with choices.
    pub fn new(text: impl Into<String>, choices: &[&str]) -> Self {
        Self { text: text.into(), choices: choices.iter().map(|&choice| choice.into()).collect(), ..Self::default() }
    }
}

/// A field of text.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Entry {
    /// What it holds.
    pub text: String,
    /// What it shows while it is empty.
    pub placeholder: String,
    /// The most UTF-16 units that it may hold.
    pub capacity: usize,
    /// Whether it hides what is typed.
    pub is_secret: bool,
    /// Whether it takes only numbers.
    pub is_numeric: bool,
}

impl Entry {
    fn push(&mut self, character: char) {
        let is_allowed = if self.is_numeric { "0123456789,.-".contains(character) } else { !character.is_control() };
        if is_allowed && self.text.encode_utf16().count() + character.len_utf16() <= self.capacity {
            self.text.push(character);
        }
    }
}

/// How a dialog ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Answer {
    /// With one of its choices.
    Choice(usize),
    /// With the text of its entry.
    Text(String),
    /// The player backed out.
    Cancelled,
}

/// What the player can do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Input {
    /// Moves the selection right and down by so much.
    Move(isize, isize),
    /// Takes the selected choice, or presses the selected key.
    Choose,
    /// Backs out.
    Cancel,
    /// Accepts the entry.
    Done,
    /// Deletes the entry's last character.
    Delete,
    /// Adds to the entry.
    Type(char),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Dialog {
    pub prompt: Prompt,
    /// The column and row of the selected key.
    pub key: (usize, usize),
    pub is_shifted: bool,
    pub answer: Option<Answer>,
}

impl Dialog {
    pub fn new(prompt: Prompt) -> Self {
        Self { prompt, key: (0, 1), is_shifted: false, answer: None }
    }

    /// What it answers if nothing is changed.
    pub fn default_answer(&self) -> Option<Answer> {
        match &self.prompt.entry {
            Some(entry) => Some(Answer::Text(entry.text.clone())),
            None => (self.prompt.focus < self.prompt.choices.len()).then_some(Answer::Choice(self.prompt.focus)),
        }
    }

    pub fn keys(&self) -> [&'static str; 4] {
        if self.is_shifted { SHIFTED_KEYS } else { KEYS }
    }

    pub fn handle(&mut self, input: Input) {
        let step =
            |place: usize, by: isize, count: usize| (place as isize + by).rem_euclid(count.max(1) as isize) as usize;
        let (column, row) = self.key;
        match (input, &mut self.prompt.entry) {
            (Input::Cancel, _) => self.answer = self.default_answer().map(|_| Answer::Cancelled),
            (Input::Choose, None) | (Input::Done, Some(_)) => self.answer = self.default_answer(),
            (Input::Move(right, down), None) => {
                self.prompt.focus = step(self.prompt.focus, right + down, self.prompt.choices.len());
            }
            (_, None) => {}
            (Input::Move(right, down), Some(_)) => {
                // A command is two keys wide.
                let stride = if row == KEYS.len() { 2 } else { 1 };
                self.key = (step(column, right * stride, COLUMNS), step(row, down, KEYS.len() + 1));
            }
            (Input::Type(character), Some(entry)) => entry.push(character),
            (Input::Delete, Some(entry)) => _ = entry.text.pop(),
            (Input::Choose, Some(_)) => match (self.keys().get(row), column / 2) {
                (Some(keys), _) => self.handle(Input::Type(keys.as_bytes()[column].into())),
                (None, 0) => self.is_shifted = !self.is_shifted,
                (None, command) => {
                    self.handle([Input::Type(' '), Input::Delete, Input::Cancel, Input::Done][command - 1])
                }
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Input::*;
    use super::*;

    fn answer(prompt: Prompt, inputs: &[Input]) -> Option<Answer> {
        let mut dialog = Dialog::new(prompt);
        inputs.iter().for_each(|&input| dialog.handle(input));
        dialog.answer
    }

    #[test]
    fn choices_wrap_and_a_wait_cannot_be_dismissed() {
        assert_eq!(answer(Prompt::new("?", &["a", "b", "c"]), &[Move(-1, 0), Choose]), Some(Answer::Choice(2)));
        assert_eq!(answer(Prompt::new("?", &["a"]), &[Cancel]), Some(Answer::Cancelled));
        assert_eq!(answer(Prompt::new("Wait", &[]), &[Move(0, 1), Choose, Cancel]), None);
    }

    #[test]
    fn a_pad_alone_can_type() {
        let prompt = Prompt { entry: Some(Entry { capacity: 3, ..Entry::default() }), ..Prompt::default() };
        let inputs = [Choose, Move(0, 3), Choose, Move(0, -2), Choose, Type('😀'), Move(0, 2), Move(-1, 0), Choose];
        assert_eq!(answer(prompt, &inputs), Some(Answer::Text("qA".into())));
    }
}
