//! What works each control.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::{Control, Source};

/// In a file, a table with a name or a list of names for each control that differs from the default.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Bindings([Vec<Source>; Control::COUNT]);

impl Default for Bindings {
    fn default() -> Self {
        let mut bindings = Self(std::array::from_fn(|_| Vec::new()));
        for control in Self::controls() {
            bindings.0[control as usize] = control.defaults().iter().flat_map(|name| name.parse()).collect();
        }
        bindings
    }
}

impl Bindings {
    /// All that can be bound.
    pub fn controls() -> impl Iterator<Item = Control> {
        Control::of_console().chain(Control::hotkeys())
    }

    /// What works a control.
    pub fn of(&self, control: Control) -> &[Source] {
        &self.0[control as usize]
    }

    /// The hotkey that a source works.
    pub fn hotkey(&self, source: Source) -> Option<Control> {
        Control::hotkeys().find(|&hotkey| self.of(hotkey).contains(&source))
    }

    /// Takes away a control's sources on pads, or else those on the keyboard and the mouse, and returns them.
    pub fn clear(&mut self, control: Control, on_pad: bool) -> Vec<Source> {
        self.0[control as usize].extract_if(.., |source| source.is_pad() == on_pad).collect()
    }

    /// Makes a source the only one of its kind for a control. Another control that is left with none of that kind
    /// gets this one's old sources, so two are swapped in one step.
    pub fn bind(&mut self, control: Control, source: Source) {
        let mut old = self.clear(control, source.is_pad());
        old.retain(|&other| other != source);
        for others in self.0.iter_mut().filter(|others| others.contains(&source)) {
            others.retain(|&other| other != source);
            if others.iter().all(|other| other.is_pad() != source.is_pad()) {
                others.append(&mut old);
            }
        }
        self.0[control as usize].push(source);
    }
}

struct Sources(Vec<Source>);

impl<'de> Visitor<'de> for Sources {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of a key or a button, or a list of them")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Self, E> {
        Ok(Self(vec![name.parse().map_err(E::custom)?]))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while let Some(name) = list.next_element::<String>()? {
            self.0.push(name.parse().map_err(de::Error::custom)?);
        }
        Ok(self)
    }
}

impl<'de> Deserialize<'de> for Sources {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Bindings {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a table of bindings")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut table: A) -> Result<Self, A::Error> {
        while let Some(name) = table.next_key::<String>()? {
            match Control::from_name(&name) {
                Some(control) => self.0[control as usize] = table.next_value::<Sources>()?.0,
                None => _ = table.next_value::<IgnoredAny>()?,
            }
        }
        Ok(self)
    }
}

impl<'de> Deserialize<'de> for Bindings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(bindings: &Bindings, control: Control) -> Vec<String> {
        bindings.of(control).iter().map(Source::to_string).collect()
    }

    #[test]
    fn every_default_is_a_name_that_reads_back() {
        let bindings = Bindings::default();
        Bindings::controls().for_each(|control| assert_eq!(names(&bindings, control), control.defaults()));
    }

    #[test]
    fn binding_what_another_control_has_swaps_them() {
        let mut bindings = Bindings::default();
        bindings.bind(Control::Cross, Source::Pad(Control::Circle));
        bindings.bind(Control::Cross, "c".parse().unwrap());
        assert_eq!(names(&bindings, Control::Cross), ["pad:circle", "C"]);
        assert_eq!(names(&bindings, Control::Circle), ["Backspace", "pad:cross"]);
    }
}
