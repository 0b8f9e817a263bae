//! What `check` finds in a title and `doctor` in a machine. The command line prints these, and the launcher reads them.

use serde::{Deserialize, Serialize};

/// Whether a title links.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Linkage {
    /// Its name.
    pub title: String,
    /// Such as `PPSA00000`.
    pub title_id: Option<String>,
    /// Whether everything that it cannot do without is provided.
    pub links: bool,
    /// How many modules it starts with.
    pub modules: usize,
    /// How many imports they have.
    pub imports: usize,
    /// The imports that nobody provides.
    pub missing: Vec<Lack>,
    /// Those that we provide only in part.
    pub partial: Vec<Lack>,
}

/// An import that is missing or partial.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Lack {
    /// Its NID.
    pub nid: String,
    /// Its name, if that is known.
    pub name: Option<String>,
    /// Its library.
    pub library: Option<String>,
    /// The module that imports it.
    pub module: String,
    /// What ours leaves out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lacks: Option<String>,
}

/// How one part of the machine will do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Well.
    Good,
    /// Titles run, but something is slow or missing.
    Warning,
    /// Titles do not run.
    Failed,
}

/// One test of the machine.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Finding {
    /// `processor`, `memory`, `compute`, `graphics`, `display`, `sound`, `pads`, `codecs` or `fonts`.
    pub topic: String,
    /// How it went.
    pub verdict: Verdict,
    /// What was found and, if it is not good, how to mend it.
    pub detail: String,
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let verdict = ["ok", "warning", "FAILED"][self.verdict as usize];
        write!(f, "{verdict:7}  {:9}  {}", self.topic, self.detail)
    }
}
